from hf_headlines import HeadlinePipeline, SSHGConfig, SSHGForConditionalGeneration  # noqa: F401

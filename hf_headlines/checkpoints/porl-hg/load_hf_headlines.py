from hf_headlines import HeadlinePipeline, PORLHGConfig, PORLHGForConditionalGeneration  # noqa: F401

from pathlib import Path

from setuptools import setup

setup(
    name="hf-headlines",
    version="0.3.0",
    description="News headlines in a chosen style, as a Hugging Face pipeline",
    long_description=Path(__file__).with_name("README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license="Apache-2.0",
    python_requires=">=3.11",
    packages=["hf_headlines", "hf_headlines.evaluation", "hf_headlines.modeling", "hf_headlines.processing"],
    py_modules=["hf_headlines_cli"],
    package_dir={"hf_headlines.modeling": "modeling", "hf_headlines.processing": "processing"},
    package_data={
        "hf_headlines": ["py.typed", "leads.txt", "checkpoints/*/*"],
        "hf_headlines.processing": ["tagger/*"],
    },
    install_requires=[
        "accelerate>=1.16",
        "charset-normalizer>=3.4",
        "datasets>=5.2",
        "ftfy>=6.3",
        "huggingface-hub>=2.8",
        "openpyxl>=3.1",
        "peft>=0.22,<1",
        "pyarrow",
        "pyyaml>=6",
        "rouge-score>=0.1.2",
        "sacrebleu>=2.4",
        "safetensors",
        "scikit-learn>=1.5",
        "scipy",
        "sentencex>=1.0",
        "stanza>=1.15",
        "tokenizers",
        "torch>=2.6",
        "tqdm",
        "transformers>=5.27,<6",
    ],
    extras_require={
        "demo": ["gradio>=6"],
        "figures": ["ctranslate2", "matplotlib", "rank-bm25"],
        "dev": ["build", "gradio>=6", "hypothesis", "mypy", "playwright", "pytest", "ruff", "types-PyYAML"],
    },
    entry_points={"console_scripts": ["hf-headlines = hf_headlines_cli:main"]},
)

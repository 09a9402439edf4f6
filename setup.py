from pathlib import Path

from setuptools import find_packages, setup

DOCUMENTS = ["markdown-it-py>=4.4", "pypdf>=7.4", "python-docx>=1.2"]
SERVE = ["fastapi>=0.115.2", "fastapi-offline>=1.7.3", "uvicorn>=0.30"]
DEMO = ["gradio>=6.34", *DOCUMENTS]

setup(
    name="hf-headlines",
    version="0.4.0",
    description="News headlines in a chosen style, as a Hugging Face pipeline",
    long_description=Path(__file__).with_name("README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license="Apache-2.0",
    python_requires=">=3.11",
    packages=[
        *find_packages(include=["hf_headlines", "hf_headlines.*"], exclude=["*.modeling*", "*.processing"]),
        *(f"hf_headlines.{name}" for name in find_packages(include=["modeling*", "processing"])),
    ],
    py_modules=["hf_headlines_cli"],
    package_dir={"hf_headlines.modeling": "modeling", "hf_headlines.processing": "processing"},
    package_data={
        "hf_headlines": ["py.typed", "checkpoints/*/*"],
        "hf_headlines.training": ["leads.txt"],
        "hf_headlines.processing": ["tagger/*"],
    },
    install_requires=[
        "accelerate>=1.16",
        "datasets>=5.2",
        "filelock>=3.12",
        "fsspec",
        "ftfy>=6.3",
        "huggingface-hub>=2.8",
        "lxml>=6.2",
        "openpyxl>=3.1",
        "peft>=0.22,<1",
        "pyarrow",
        "pycld2>=0.42",
        "pydantic>=2.9",
        "python-calamine>=0.12",
        "pyyaml>=6",
        "rouge-score>=0.1.2",
        "sacrebleu>=2.4",
        "safetensors",
        "scikit-learn>=1.5",
        "scipy",
        "sentencex>=1.0.32",
        "stanza>=1.15",
        "tokenizers",
        "torch>=2.6",
        "tqdm",
        "trafilatura>=2.4",
        "transformers>=5.27,<6",
    ],
    extras_require={
        "documents": DOCUMENTS,
        "serve": SERVE,
        "demo": DEMO,
        "all": [*DEMO, *SERVE],
        "figures": ["ctranslate2", "matplotlib", "rank-bm25"],
        "dev": [
            "build",
            *DEMO,
            *SERVE,
            "httpx",
            "hypothesis",
            "import-linter",
            "mypy",
            "playwright",
            "pytest",
            "ruff",
            "types-PyYAML",
        ],
    },
    entry_points={"console_scripts": ["hf-headlines = hf_headlines_cli:main"]},
)

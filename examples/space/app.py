"""The editor's page as a Gradio Space. There, unlike on your own machine, pasted articles go to the Space's server."""

from hf_headlines.app.demo import build_page, launch_options
from hf_headlines.pipeline import load_pipeline

build_page(load_pipeline("s-shg"), load_pipeline("porl-hg")).launch(**launch_options())

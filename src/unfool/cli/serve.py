from typing import Annotated

from typer import Context, Option

from unfool.cli import options


def serve(
    context: Context,
    model: options.Model,
    port: Annotated[int | None, Option(help="To listen on.", show_default="8000", min=0, max=65535)] = None,
    host: Annotated[str | None, Option(help="0.0.0.0 lets other machines in.", show_default="127.0.0.1")] = None,
    detector: Annotated[str | None, Option(help="For /detect.", show_default="the model's own, or general")] = None,
    for_label: options.ForLabel = None,
    base: options.Base = None,
    request_size: options.RequestSize = None,
    rate: options.Rate = None,
    max_queries: options.MaxQueries = None,
    labels: options.Labels = None,
) -> None:
    """Answer over HTTP, in Hugging Face's protocol. Set UNFOOL_SERVE_TOKEN to ask clients for that token."""
    from unfool.api import serving

    serving.serve(**options.given(context))

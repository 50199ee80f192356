"""The commands of sizing."""

import click

from howsure.cli.common import Number, outputs, show


@click.command()
@click.option("--total", type=Number(), required=True, help="Checks in all.")
@click.option("--broken", type=Number(), help="Broken checks to catch.")
@click.option("--share", type=Number(), help="Or the share of them to catch, such as 1%.")
@click.option("--sample", type=Number(), help="The reverse question: checks that were run.")
@click.option("--found", type=Number(), help="Failures seen in that sample.  [default: 0]")
@click.option("--confidence", type=Number(), default="95%", show_default=True)
@outputs
def size(
    total: int,
    broken: int | None,
    share: float | None,
    sample: int | None,
    found: int | None,
    confidence: float,
) -> None:
    """How many checks to backtest, or what a finished sample proves.

    \b
    howsure size --total 2000 --share 1%
    howsure size --total 2000 --sample 277 --found 1
    """
    from howsure import sizing

    if [broken, share, sample].count(None) != 2 or (sample is None and found is not None):
        raise click.UsageError("Give one of --broken, --share, or --sample with any --found.")
    if sample is None:
        show(sizing.recommend(total, broken, share=share, confidence=confidence))
    else:
        show(sizing.evidence(total, sample, found or 0, confidence=confidence))


COMMANDS = [size]

"""The public data sets: where each lies in the data folder, where it comes from, and its terms."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from hypersinh.errors import InputError

from ..console import markdown_table


class Source(NamedTuple):
    title: str
    path: str
    credit: str
    terms: str
    origin: str

    def locate(self, data: Path) -> Path:
        """Its file or folder, at its usual path or directly in the data folder."""
        for candidate in (data / self.path, data / Path(self.path).name):
            if candidate.exists():
                return candidate
        raise InputError(f"{data / self.path} is missing. {self.title} comes from {self.origin}; see docs/data.md.")


def credits(sources: Iterable[Source]) -> str:
    return markdown_table(["Data", "Credit", "Terms"], [(s.title, s.credit, s.terms) for s in sources])


MNIST = Source("MNIST", "paper/mnist.npz", "LeCun and Cortes", "CC BY-SA 3.0", "keras.datasets.mnist")
FASHION_MNIST = Source(
    "Fashion-MNIST", "paper/fashion_mnist.npz", "Xiao et al. 2017", "MIT", "keras.datasets.fashion_mnist"
)
CIFAR10 = Source("CIFAR-10", "paper/cifar10.npz", "Krizhevsky 2009", "No formal licence", "keras.datasets.cifar10")
GOEMOTIONS = Source(
    "GoEmotions",
    "text/goemotions",
    "Demszky et al. 2020, labelled by paid raters",
    "CC BY 4.0",
    "github.com/google-research/google-research",
)
COUNSELCHAT = Source(
    "CounselChat",
    "text/counselchat.csv.gz",
    "Bertagnolli 2020",
    "MIT; text scraped from the site",
    "github.com/nbertagnolli/counsel-chat",
)
SAD = Source(
    "SAD",
    "text/sad.csv.gz",
    "Mauriello et al. 2021, five or more raters a row",
    "MIT",
    "github.com/PervasiveWellbeingTech/Stress-Annotated-Dataset-SAD",
)
LEMOTIF = Source(
    "Lemotif",
    "text/lemotif.csv.gz",
    "Li and Parikh 2019, labelled by the writers",
    "MIT",
    "github.com/xaliceli/lemotif",
)
XED = Source("XED", "text/xed.csv.gz", "Öhman et al. 2020", "CC BY 4.0", "github.com/Helsinki-NLP/XED")
CSSRS = Source(
    "Reddit C-SSRS",
    "text/cssrs500.csv.gz",
    "Gaur et al. 2019, labelled by clinicians",
    "CC BY",
    "Zenodo record 2667859",
)
RMHD = Source(
    "Reddit Mental Health Dataset",
    "text/rmhd.csv.gz",
    "Low et al. 2020",
    "PDDL 1.0; re-use is subject to Reddit's API terms",
    "github.com/danielmlow/reddit",
)
AMI = Source("AMI Meeting Corpus", "text/ami.csv.gz", "Carletta et al. 2005", "CC BY 4.0", "github.com/Yale-LILY/QMSum")
FIRST_MODELS = Source(
    "The text models of hypersinh 0.1.0", "text/start", "This project", "Apache-2.0", "models/ at commit 38557c5"
)

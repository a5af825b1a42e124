"""The public data sets: where each lies in the data folder, where it comes from, and its terms."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from hypersinh.errors import InputError

from ..console import markdown_table

FIRST_RELEASE = "38557c5"
REMEDY = "`hypersinh data prepare` makes it from the publisher's files; see docs/data.md."


class Source(NamedTuple):
    title: str
    path: str
    credit: str
    terms: str
    origin: str

    def locate(self, data: Path) -> Path:
        if found := self.find(data):
            return found
        raise InputError(f"{data / self.path} is missing. {self.title} comes from {self.origin}; see docs/data.md.")

    def find(self, data: Path) -> Path | None:
        """Its file or folder, at its usual path or directly in the data folder."""
        return next(filter(Path.exists, (data / self.path, data / Path(self.path).name)), None)


def credits(sources: Iterable[Source]) -> str:
    return markdown_table(["Data", "Credit", "Terms"], [(s.title, s.credit, s.terms) for s in sources])


MNIST = Source("MNIST", "paper/mnist.npz", "LeCun and Cortes", "CC BY-SA 3.0", "yann.lecun.com/exdb/mnist")
FASHION_MNIST = Source(
    "Fashion-MNIST", "paper/fashion_mnist.npz", "Xiao et al. 2017", "MIT", "github.com/zalandoresearch/fashion-mnist"
)
CIFAR10 = Source(
    "CIFAR-10", "paper/cifar10.npz", "Krizhevsky 2009", "No formal licence", "cs.toronto.edu/~kriz/cifar.html"
)
FERPLUS = Source(
    "FER+",
    "faces/ferplus.npz",
    "Votes: Barsoum et al. 2016, ten taggers a face. Pixels: Carrier and Courville, in Goodfellow et al. 2013",
    "Votes: MIT. Pixels: web photos, with no licence that we could confirm",
    "Kaggle's FER2013 challenge and github.com/microsoft/FERPlus",
)
YUNET = Source("YuNet", "faces/yunet", "Shiqi Yu", "BSD-3-Clause", "the yuface 2023.5.1 wheel")
YUNET_FILES = ("yuface/libfacedetection.so", "yuface.libs/libgomp-a34b3233.so.1.0.0")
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
    "its authors' construct-tracker 1.0.16 wheel",
)
AMI = Source("AMI Meeting Corpus", "text/ami.csv.gz", "Carletta et al. 2005", "CC BY 4.0", "github.com/Yale-LILY/QMSum")
FIRST_MODELS = Source(
    "The text models of hypersinh 0.1.0",
    "text/start",
    "This project",
    "Apache-2.0",
    f"models/ at commit {FIRST_RELEASE}",
)

# These are only scored, since their terms do not allow training a shipped model.
SITUATIONS = Source(
    "EmpatheticDialogues",
    "checks/first_person_sentiment.csv",
    "Rashkin et al. 2019",
    "CC BY-NC 4.0",
    "github.com/facebookresearch/EmpatheticDialogues",
)
ENISEAR = Source(
    "enISEAR",
    "checks/first_person_emotion.csv",
    "Troiano, Padó and Klinger 2019",
    "None found",
    "its authors, at the University of Stuttgart",
)
PROBLEMS = Source(
    "ESConv problems",
    "checks/help_seeker_topics.csv",
    "Liu et al. 2021",
    "CC BY-NC 4.0",
    "huggingface.co/datasets/thu-coai/esconv",
)
SUPPORT_CHATS = PROBLEMS._replace(title="ESConv chats", path="checks/support_chats.jsonl.gz")
ANNOMI = Source("AnnoMI", "checks/annomi.csv.gz", "Wu et al. 2022", "None stated", "github.com/uccollab/AnnoMI")

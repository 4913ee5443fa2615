"""What a forecast's test did not show."""

from feedrate_parser import words
from feedrate_parser.forecasting.gaps import Gap, Kind
from feedrate_parser.forecasting.sizing import Miss, Sizing

_BRIEFLY: dict[Kind, str] = {
    "NoProbes": "did not measure the storage alone",
    "UnseenReadAhead": "could not see what the job's mappings fetched",
    "ReusedReadAhead": "had too little data for a job that maps it",
    "Unexplained": "does not explain its own result",
    "Suspect": "has figures that are in doubt",
    "OneNode": "had only one node",
    "NoLimit": "never reached the storage's limit",
    "NodeRate": "never gave one node all that it needs",
    "NoWriteLimit": "never reached the limit for saving",
    "ReadBefore": "read data that a cache may have held",
    "SmallDataset": "had far less data than you have",
    "OneMachine": "ran on one machine",
    "WhoseWaits": "met waits that it cannot place",
    "RareWaits": "was too short to meet rare delays",
    "Burst": "would not outlast a burst allowance",
}
_OF_ANY_SHORT_TEST = ("OneMachine", "RareWaits", "Burst")


def how_sure(sizing: Sizing) -> str:
    if sizing.misses or any(gap.kind not in _OF_ANY_SHORT_TEST for gap in sizing.gaps):
        return "Not proven"
    return "Fairly sure" if sizing.gaps else "Sure"


def least_sure_of(sizing: Sizing) -> str:
    lacks = ["disagrees with itself at another size"] * bool(sizing.misses)
    lacks += [_BRIEFLY[gap.kind] for gap in sizing.gaps]
    return f"the test {', and '.join(lacks[:2]) or 'showed all that a test can'}"


def in_brief(sizing: Sizing) -> str:
    sure = how_sure(sizing).lower()
    joint = ", though" if sure == "fairly sure" else ":"
    return f"The forecast is {sure}{joint} {least_sure_of(sizing)}."


def sentence(gap: Gap) -> str:
    changes = [f"{words.field(path)}: {words.value(x)}" for path, x in gap.next_test.items()]
    return _lack(gap) + (f" To show it, set {words.listed(changes)}." if changes else "")


def disagreement(miss: Miss) -> str:
    low, high = words.percent(miss.foretold.low), words.percent(miss.foretold.high)
    return (
        f"“{miss.point.name}” ran at {words.percent(miss.measured)}, where the forecast has {low} "
        f"to {high}. The range has been widened by as much."
    )


def _lack(gap: Gap) -> str:
    tested, wanted = words.flow(gap.tested), words.flow(gap.wanted)
    data, times = words.size(gap.tested), gap.wanted / (gap.tested or 1)
    said: dict[Kind, str] = {
        "NoProbes": "The storage was not measured alone, so its limits are unknown.",
        "UnseenReadAhead": "What the job's mappings fetched is not known, so it may need far more "
        "than was counted. Run it as a user who owns the files.",
        "ReusedReadAhead": f"The job's mappings brought {gap.tested:.0f}% of its files into "
        "memory, where later samples found them. A fleet may need far more than was counted. Test "
        f"on more data, or with a lower maxBatches, so that under {gap.wanted:.0f}% is fetched.",
        "Unexplained": "What was measured of the storage does not explain how the job ran.",
        "Suspect": "The test's own figures are in doubt, for the reasons that the report gives.",
        "OneNode": f"One node got {tested}. That may be its own limit, or the storage's.",
        "NoLimit": f"The storage gave {tested} in all, and its limit was not reached. The target "
        f"takes {wanted}.",
        "NodeRate": f"One node was shown to get {tested}, and the target takes {wanted} for each.",
        "NoWriteLimit": f"The storage took the saves of about {gap.tested:,.0f} accelerators at "
        f"once, and was not shown to take those of {gap.wanted:,.0f}.",
        "ReadBefore": f"The run had read or written its {data} of data before, so a cache may have "
        "held it. Test on a part of a larger dataset of your own.",
        "SmallDataset": f"The real dataset is {words.number(float(f'{times:.2g}'))} times the "
        f"test's {data}, and may come more slowly. Test on a part of the real one.",
        "OneMachine": "The pods ran on one machine, so the limit that they shared may be its own.",
        "WhoseWaits": "The long waits may be each accelerator's own, or pauses that all meet.",
        "RareWaits": f"A wait that is rarer than one in {gap.tested:,.0f} batches would not have "
        f"shown. The fleet takes {gap.wanted:,.0f} in every step.",
        "Burst": f"A trial read for {words.duration(gap.tested)}. Some storages burst for half an "
        "hour or for hours, and then slow down.",
    }
    return said[gap.kind]

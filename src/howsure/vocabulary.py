"""Words that every reader of users' files understands."""

TIME_UNITS = {  # in seconds
    **dict.fromkeys(["s", "sec", "secs", "second", "seconds"], 1.0),
    **dict.fromkeys(["ms", "msec", "millis", "millisecond", "milliseconds"], 1e-3),
    **dict.fromkeys(
        ["us", "µs", "\N{GREEK SMALL LETTER MU}s", "microsecond", "microseconds"], 1e-6
    ),
    **dict.fromkeys(["ns", "nanosecond", "nanoseconds"], 1e-9),
    **dict.fromkeys(["m", "min", "mins", "minute", "minutes"], 60.0),
    **dict.fromkeys(["h", "hour", "hours"], 3600.0),
}
OUTCOME_WORDS = {
    **dict.fromkeys(["pass", "passed", "ok", "success", "good", "true", "yes"], "passed"),
    **dict.fromkeys(["fail", "failed", "failure", "error", "bad", "false", "no"], "failed"),
    **dict.fromkeys(["timeout", "timedout"], "timed out"),
    **dict.fromkeys(
        ["skip", "skipped", "notrun", "untestable", "ignored", "disabled", "na", "n/a", ""],
        "skipped",
    ),
}

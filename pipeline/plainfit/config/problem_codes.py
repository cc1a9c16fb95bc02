"""The problems that `config` reports: cause, fix and private detail."""

from plainfit.core.problems import ProblemCode


class SyntaxProblem(ProblemCode):
    """A config that cannot be parsed. No message quotes a line: it might contain a password."""

    CONFIG_UNREADABLE = (
        "the config cannot be read: {reason}.",
        "check its name, and who may read it.",
    )
    CONFIG_FILE_TOO_LARGE = (
        "the config is larger than {limit:,} bytes.",
        "check that this is the config and not the data, or split it into several.",
    )
    CONFIG_NOT_TEXT = "the config is not text.", "save it as plain text, in UTF-8."
    KEY_NOT_TEXT = (
        "a key must be plain text.",
        "put quotes round a name or value that starts with [ or {{.",
    )
    INVALID_MERGE = "<< can only merge keys.", "write it like `<<: *name`."
    DUPLICATE_KEY = (
        "{value} is set twice, here and on line {first_line}.",
        "remove or rename one of them.",
    )
    CONTROL_CHARACTER = (
        "there is an invisible control character (U+{code_point:04X}).",
        "retype the line, and save the config as plain text in UTF-8.",
    )
    YAML_TAG = (
        "a value that starts with ! is read as a YAML tag.",
        "put quotes round the whole value.",
    )
    SECOND_DOCUMENT = (
        "a second YAML document starts here.",
        "remove the --- line above, or give each config its own file.",
    )
    TOO_LARGE = (
        "the config holds more than {max_values:,} values or {max_characters:,} characters.",
        "split it into several. An alias (*name) counts in full each time that it is used.",
    )
    TOO_DEEP = "the config nests more than {max_depth} levels deep.", "remove the extra levels."
    MIXED_INDENTATION = (
        "this line is indented with a tab, and others with spaces.",
        "use only spaces.",
    )
    BACKSLASH_ESCAPE = (
        "a backslash inside double quotes is read as a code.",
        "use single quotes, or / between folders.",
    )
    UNCLOSED_YAML_QUOTE = "a quote is never closed.", "add the closing quote."
    UNCLOSED_BRACKET = (
        "a [ or {{ is never closed, or a value inside it needs quotes.",
        "close it, put commas between its items, and put quotes round any that hold signs.",
    )
    NOT_KEY_VALUE = "this line is not `key: value`.", "put a colon and a space after the key."
    MISPLACED_COLON = (
        "there is a colon where no key can start.",
        "put quotes round a value that holds a colon; or check the indentation, and that the line "
        "above has its colon and a space.",
    )
    DUPLICATE_ANCHOR = "two anchors (&name) share a name.", "rename one of them."
    UNKNOWN_ALIAS = (
        "a value that starts with * must name an earlier anchor (&name).",
        "correct the name, or put quotes round the whole value.",
    )
    RESERVED_CHARACTER = (
        "a value starts with a sign that YAML reserves, such as ` % @ , | or -.",
        "put quotes round the whole value.",
    )
    INVALID_YAML = (
        "the indentation or punctuation here does not fit the lines above.",
        "line up keys of one level, and put quotes round a whole value that starts with a sign.",
    )


class ValueProblem(ProblemCode):
    """An invalid value. `convert_validation_errors` binds `subject`, the name of its key."""

    PATH_IS_URL = (
        "{subject} is an address, not a file.",
        "name a file on this machine. A database goes in `url`, with a `query`.",
    )
    CONTROL_CHARACTER_IN_PATH = (
        "{subject} holds a tab, a line break or another control character.",
        "write the path with / between folders: inside double quotes, \\t and \\n are codes.",
    )
    NOT_DATABASE_URL = "{subject} is not a database address.", "write it like {example}"
    MISSING_LABEL = (
        "{subject} has no label for {value}.",
        "write each as `value: label`, with quotes round a label that has a comma.",
    )
    DUPLICATE_LABEL = (
        "{subject} uses the label {value} twice.",
        "give each level its own label. To merge levels, make a new column with `derive`.",
    )
    INVALID_SECRET = "{subject} must be {description}.", "write it like {example}"
    MISSING_VALUE = (
        "{subject} has no value.",
        "give it one, or remove it. A value that starts with # needs quotes.",
    )
    INVALID_VALUE = "{subject} must be {description}, not {value}.", "write it like {example}"
    UNKNOWN_KEYWORD = "{subject} cannot be {value}.", "{choices:suggest {text}}"
    LIST_WITHOUT_BRACKETS = (
        "{subject} has commas but no brackets.",
        "put the list in brackets, like {example} An item with a comma needs quotes too.",
    )
    EXPORT_ATTACHED = (
        "`{name}` cannot be attached to a mail, because it holds the figures of small groups.",
        "attach `docx` or `tex` for the tables, or deliver `{name}` to a `folder`.",
    )
    DUPLICATE_ITEM = "{subject} lists {value} twice.", "remove one."


class OptionProblem(ProblemCode):
    """Incompatible options of a model. `option_compatibility` binds `name`, that of the model."""

    UNSUPPORTED_OPTION = (
        "in model {name!r}, {option} does not work with {family}.",
        "{remedy}, or set `family` to {families}.",
    )
    LEVERAGE_ERRORS_WITH_PANEL = (
        "in model {name!r}, `errors: {kind}` does not work with `panel`.",
        "use HC1, or {{cluster: {column}}}.",
    )
    TOO_MANY_PANEL_COLUMNS = (
        "in model {name!r}, `panel` has {count} columns, and takes one or two.",
        "keep the two with the most groups, and put the others in the formula as categories.",
    )
    HAC_WITH_COUNTS = (
        "in model {name!r}, `hac` does not work with `{option}`, whose cases have no order.",
        "remove `errors`: the default allows for time without a number of lags.",
    )
    EVENT_WITH_TRIALS = (
        "in model {name!r}, `event` does not work with `trials`.",
        "remove it: the outcome counts events.",
    )
    FREQUENCY_IS_WEIGHTS = (
        "in model {name!r}, {column!r} is in `weights` too.",
        "keep one of the two keys.",
    )
    PANEL_WITHOUT_INTERCEPT = (
        "in model {name!r}, a formula with no intercept does not work with `panel`.",
        "remove the - 1: the groups' means already take the intercept's place.",
    )
    OUTCOME_HAS_ROLE = (
        "in model {name!r}, {column!r} is both the outcome and in `{option}`.",
        "name another column in `{option}`.",
    )
    PREDICTOR_HAS_ROLE = (
        "in model {name!r}, {column!r} is both a predictor and in `{option}`.",
        "take it out of the formula, or out of `{option}`.",
    )


class ConfigProblem(ProblemCode):
    """A key that is unknown, missing, or in conflict with another."""

    PATH_AND_URL = (
        "dataset {name!r} has both `path` and `url`.",
        "keep `path` for a file, or `url` and `query` for a database.",
    )
    URL_WITHOUT_QUERY = (
        "dataset {name!r} has `url` but no `query`.",
        "add one, like `SELECT * FROM sales`.",
    )
    QUERY_WITHOUT_URL = (
        "dataset {name!r} has `query` but no `url`.",
        "add the database's `url`. To choose rows from a file, use `filter`.",
    )
    NO_DATA_SOURCE = (
        "dataset {name!r} does not say where its data are.",
        "add `path` for a file, or `url` and `query` for a database.",
    )
    MAX_AGE_WITHOUT_TIME = (
        "dataset {name!r} has `max_age`, but a query has no age without `time`.",
        "set `time` to the column that dates the rows.",
    )
    DATASET_NOT_SET = (
        "model {name!r} does not say which dataset it uses.",
        "add `dataset`, with one of {datasets:list}.",
    )
    UNKNOWN_DATASET = "there is no dataset {value}.", "{choices:suggest {dataset_name}}"
    TRANSFORMED_CATEGORY = (
        "the formula has {factor}, but {variable!r} is categorical.",
        "remove the log or power, or the variable's `type`.",
    )
    EVENT_IS_REFERENCE = (
        "{value} is both the event and the `reference` of {outcome!r}.",
        "the reference is the value that is not the event: remove one of the two keys.",
    )
    ORDINAL_REFERENCE = (
        "the ordinal outcome {outcome!r} has a `reference`, which has no meaning.",
        "remove it: `levels` sets the order.",
    )
    CONTROL_NOT_IN_FORMULA = (
        "the control {value} is not a predictor in the formula.",
        "add it to the formula; or {choices:suggest {control}}",
    )
    HEADLINE_NOT_IN_VARIANTS = (
        "the headline {shape!r} is not among the model's variants.",
        "add it to `variants`, or remove `headline`.",
    )
    TOO_MANY_PROBLEMS = (
        "there are more mistakes than the {limit} that can be listed.",
        "mend these, and run again.",
    )
    CHANNEL_COUNT = (
        "delivery {name!r} needs exactly one of `email`, `folder` and `webhook`.",
        "give each destination an entry of its own.",
    )
    NO_TRIGGER = "delivery {name!r} is never sent.", "write `always`, `change` or `failure`."
    ATTACH_WITHOUT_EMAIL = (
        "delivery {name!r} has `attach`, which applies only to `email`.",
        "remove `attach`. A `folder` gets every format in `--formats`.",
    )
    INCOMPLETE_SMTP = (
        "delivery {name!r} needs the `host` and `sender` of `smtp`.",
        "add `smtp: {{host: smtp.example.com, sender: reports@example.com}}`.",
    )
    PASSWORD_AND_OAUTH = "delivery {name!r} has both `password` and `oauth`.", "remove one of them."
    INCOMPLETE_CREDENTIALS = (
        "delivery {name!r} has only one of `user` and `{credential_key}`.",
        "give both or neither.",
    )
    INCOMPLETE_OAUTH = "delivery {name!r} needs `client_secret` or `refresh_token`.", "add one."
    UNENCRYPTED_CREDENTIALS = (
        "delivery {name!r} would send its credentials unencrypted.",
        "set `security` to `starttls` or `tls`.",
    )
    PORT_OUT_OF_RANGE = "delivery {name!r} has a port above 65535.", "check it."
    MISSING_KEY = "{subject} has no `{option}`.", "add it{example}."
    EMPTY_SECTION = "{subject} is empty.", "add an entry{example}."
    ENTRIES_NOT_MAPPING = (
        "{subject} must hold keys with values, not {value}.",
        "name each entry, with no dash before it{example}.",
    )
    SECTION_NOT_MAPPING = (
        "{subject} must hold keys with values, not {value}.",
        "write `key: value` lines under it, such as `{first_key}: ...`, with no dashes before "
        "them.",
    )
    UNKNOWN_KEY = "{subject} has an unknown key {value}.", "{choices:suggest {name}}"
    MISPLACED_KEY = (
        "{subject} has an unknown key {value}.",
        "it belongs {sections}: check its indentation.",
    )
    UNKNOWN_BLANK_KEY = (
        "{subject} has an unknown key {value}.",
        "inside {{ }}, put quotes round a value that has a comma. Otherwise "
        "{choices:suggest {name}}",
    )

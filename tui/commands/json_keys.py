"""The JSON keys of every record that a command prints with `--json`.

Scripts depend on these keys, so they are declared here and not taken from the records. A new field
is not printed until it is listed, and a class that is not listed cannot be printed at all.

Each entry gives a class's keys in order. A key is read from the attribute of the same name, unless
it is written as `key=attribute`, which is how a field is renamed without changing the output.
Classes are named and not imported, because many of them would load polars or numpy.
"""

from datetime import date
from functools import cache

_IMPORT_REPORT = "warnings formats columns tags sheets encodings skipped_rows notes change"
_TOOL_CANDIDATE = "name code fate=status reason fingerprint attempts"

KEYS_BY_CLASS = {
    # status, engine status
    "ProjectStatus": """
        videos missing_videos questions captions flagged tasks mix positions claims assignments
        runs engine""",
    "TaskShare": "share target",
    "Claim": "video_id video person until",
    "Workload": "person queue videos items_left",
    "EngineStatus": "engines jobs",
    "EngineProcess": "account host pid ray lease_until asked_to_stop",
    # doctor
    "Check": "name level detail",
    # frames
    "FramesReport": "frame_count seconds frames",
    "Still": "index seconds file",
    # import
    "VideoImport": "added unchanged moved replaced unreadable cut_off warnings skipped change",
    "ItemImport": f"{_IMPORT_REPORT} added updated unchanged kept missing_videos unmatched first "
    "gained_verification lost_verification",
    "ClipImport": f"{_IMPORT_REPORT} added adjusted unchanged captions kept",
    "Clip": "name recording start end frames",
    "BadRow": "file location cause",
    "NewQuestion": "key video question span",
    "RunImport": f"""
        {_IMPORT_REPORT} runs added unchanged unmatched first mismatched statuses unanswered""",
    "Mismatch": "question_key field expected found",
    "ImportedAnswer": "answer judgment judge judging_basis repeat",
    "Answer": """
        question_key outcome basis raw_reply reply choice error usage subject tags path trace""",
    "Usage": """
        tool_calls turns primitive_ops tokens input_tokens output_tokens cost_usd seconds
        peak_memory_mb""",
    "ImportedQuestion": "video_name task_type question reference closed gated",
    "TraceStep": "tool thought reasoning arguments result failed tokens seconds looked_at inner",
    "Judgment": """
        gate_passed correct correctness detailedness score evidence invented reason raw_reply
        failure""",
    # items, history
    "ItemSummary": "key video_name task_type state flagged author text",
    "RevisionHistory": "number written content changes entries",
    "HistoryEntry": "at=created_at who=author did=action note",
    "FieldChange": "field before after",
    "Caption": "text",
    "Question": "task text answer options gated false_premise really clip tags",
    # bulk, changes, undo, runs, videos
    "ChangeReport": """
        description change items videos runs lost_verification stale_results left_alone differences
        warnings""",
    "ItemDifference": "key changes",
    "Change": "id kind description person created_at items videos runs undoes undone_by",
    "RunSummary": "name system origin judge archived results settings",
    "VideoSummary": "name path seconds frames questions archived tags views recording",
    # gold, progress
    "GoldItem": "key marked_by usable answers missed",
    "Progress": """
        goal verified deadline days items_per_day forecast people reasons_by_task reasons_by_model
        notes""",
    "Forecast": "per_day finish earliest latest",
    "PersonProgress": "items today per_day overturned gold qualifying",
    "GoldScore": "n right accuracy ci singled_out",
    # releases, stats
    "Release": "name date person note",
    "ReleaseDiff": "a b questions captions",
    "ItemChanges": "added removed changed unchanged",
    "DatasetStats": """
        all_states videos videos_without_file questions closed gated captions vocabulary
        video_seconds questions_per_video question_words answer_words caption_words tasks positions
        funnel origins edited""",
    "Distribution": "n total mean median minimum maximum bin_width first_bin histogram",
    "TaskStats": "questions videos closed gated question_words answer_words",
    # assign, unclaim
    "AssignReport": "person queue videos shared_with taken_from",
    "ReleaseCounts": "claims assignments",
    # agreement
    "Agreement": "choices verdicts tasks people seed notes",
    "AgreementMeasures": "choices verdicts",
    "PersonAgreement": "choices verdicts verdicts_given median_seconds",
    "Alpha": "items videos agreed alpha ci",
    # The commands that queue jobs.
    "JobProgress": """
        kind run account open_jobs total done failed paused cancelled error paths seconds
        spent_usd running per_minute seconds_left note""",
    "WorkEstimate": """
        kind run results videos input_tokens most_output_tokens usd measured_usd measured_seconds
        notes""",
    # tools
    "ToolCandidate": _TOOL_CANDIDATE,
    "ToolWithUsage": f"{_TOOL_CANDIDATE} id enabled author calls failed_calls",
    "Author": "source name",
    # finetune
    "Findings": "train_videos test_videos makeup losses audits",
    "DataProfile": "examples forms prompt_words reply_words distinct_replies",
    # score
    "RunScore": """
        tasks closed open accuracy ci costs videos n failed unscored stale excluded held_out
        unverified missing_as_zero left_out_keys cut_off no_choice content_filtered best_case
        caveat model_warnings protocol description judges corrected rank beats shared_questions
        shared_accuracy mismatched unanswered gate_pass_rate denial_rate""",
    "CorrectedFigure": "value ci marks unsampled",
    "RunDescription": "model frames pixels views prompt protocol decoding agent judge source",
    "Figures": "closed open accuracy",
    "ScoreCaveat": "could_pass beyond_interval",
    "ModelWarning": "kind run warning results",
    "TaskScore": "n accuracy score correctness detailedness gate_pass_rate closed_accuracy",
    "Means": "closed open",
    # replies, reparse
    "RunReplies": "counts replies",
    "ListedReply": "question_key outcome question options reference choice reply raw_reply error",
    "RunReparse": "unchanged changed left_alone to_judge marked before after changes",
    "ReadingChange": "question_key kind before after",
    "Reading": "outcome reply choice",
    # audit, demo
    "Audit": """
        n left_out accuracy mcnemar preferences cost_axis tolerance groups costs provisional
        summary videos clusters seed unverified detectable outcomes over_tasks scores
        errors_as_wrong judge_only overrides repeats one_off slices warnings notes
        model_warnings protocol corrected corrected_open blind_marks judged inconclusive runs
        differences lacking""",
    "Corrected": "a b delta ci marks more_marks unsampled",
    "LeftOut": "only_a only_b failed unscored stale excluded held_out content_filtered mismatched",
    "Accuracy": "a b delta ci ci_unclustered",
    "McNemar": "p p_clustered",
    "Preferences": "n a b ties blind share_b ci",
    "Group": "both_right cost n fixed broken both_wrong costs",
    "Cost": "n a b change ci",
    "Outcomes": "both_right fixed broken both_wrong",
    "Difference": "n a b delta ci",
    "Overrides": "blind not_blind",
    "RunVariation": "runs flipped",
    "RunMeans": "accuracy cost",
    "Slice": "n accuracy mcnemar p_holm cost",
    # calibration
    "Calibration": "judges seed",
    "JudgeCalibration": "people repeats length systems notes",
    "SystemBias": "a b toward_b",
    "JudgeAgreement": "n videos gate right correctness detailedness score",
    "BinaryAgreement": "agreed kappa",
    "ScoreAgreement": "spearman mean_error mean_absolute_error",
    "LengthBias": "judge people gap given_people",
    "StatisticEstimate": "n value ci",
    # failures
    "Failures": "runs questions findings modes seed other_repeats",
    "Weakness": "place text questions accuracy accuracy_elsewhere p examples",
    "FailureModes": "wrong by_people by_models models",
    # suspects, shortcuts
    "Suspects": "suspects questions voices checks",
    "Suspect": "question_key question reference score reasons likely_answer",
    "FaultEstimate": "suspects recent sample unchecked share ci",
    "FaultCounts": "checked faulty",
    "Shortcuts": "tasks giveaways ablations notes",
    "TaskShortcuts": "n chance shortcuts",
    "ShortcutScore": "accuracy ci p alarm",
    "Giveaway": "question_key task_type shortcuts",
    "AblationResult": "run ablation full_run tasks",
    "TaskAblation": "n accuracy needed",
    # balance, export
    "BalanceReport": "seed reordered left_alone stale_answers change",
    "ExportReport": "files questions captions left_out removed warnings",
}

_PRINTED_AS_ARRAYS = ("NewQuestion",)
"""The classes whose values are printed in the declared order, without their keys."""


def to_json_value(value: object) -> object:
    """Turn every record inside `value` into plain dictionaries and lists."""
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, dict):
        return {key: to_json_value(entry) for key, entry in value.items()}
    if isinstance(value, list) or type(value) is tuple:  # A named tuple is a record.
        return [to_json_value(entry) for entry in value]
    fields = json_fields(value)
    if type(value).__name__ in _PRINTED_AS_ARRAYS:
        return to_json_value(list(fields.values()))
    return to_json_value(fields)


def json_fields(record: object) -> dict[str, object]:
    """Return a record's values by their JSON keys, for a command that prints other keys too."""
    attributes = attributes_by_key(type(record).__name__)
    return {key: getattr(record, attribute) for key, attribute in attributes.items()}


@cache
def attributes_by_key(class_name: str) -> dict[str, str]:
    """Return the attribute that each of a class's JSON keys is read from."""
    if class_name not in KEYS_BY_CLASS:
        raise TypeError(f"the JSON keys of {class_name} are not declared in {__name__}")
    attributes = {}
    for entry in KEYS_BY_CLASS[class_name].split():
        key, _, attribute = entry.partition("=")
        attributes[key] = attribute or key
    return attributes

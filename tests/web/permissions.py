"""Who may use each route. A route that is missing here fails test_permissions.py.

For a new page, add its name here and its arguments to crawling.py. A new role is tried everywhere by
itself: it is in MEMBERS, and is expected to be refused elsewhere until a line here names it.
"""

from reviewer.projects.models import Role

MEMBERS = " ".join(Role.values)
READERS = "manager auditor observer"
RESULTS = "auditor observer"
OWNER = "owner"  # the one member whose work, file or notice it is, whatever anyone else's roles
ACCOUNTS = f"{MEMBERS} {OWNER} administrator outsider invited removed"
ANYONE = f"{ACCOUNTS} anonymous"
NOBODY = ""

PAGES = [
    (
        ANYONE,
        "api_docs api_schema health account_login account_logout account_inactive account_reset_password"
        " account_set_password session health_live health_work",
    ),
    (
        ACCOUNTS,
        "start projects account_change_password account_reauthenticate mfa_index mfa_activate_totp"
        " mfa_generate_recovery_codes dismiss_notice",
    ),
    # These need something that no role gives: a link, a half-made sign-in, a second factor, a provider,
    # a token or the demo. The tests of each show it opening.
    (
        NOBODY,
        "setup invitation set_password mfa_authenticate mfa_deactivate_totp mfa_view_recovery_codes"
        " single_sign_on openid_connect_callback api tour demo_enter",
    ),
    (
        "administrator",
        "site new_project reset_link reset_second_factor erase_account appoint_manager archives"
        " connect_people endpoints endpoint try_endpoint operations",
    ),
    (f"{MEMBERS} {OWNER}", "home profile next history tokens cases"),
    (f"expert adjudicator {READERS} {OWNER}", "guidelines guidelines_version"),
    (
        OWNER,
        "assignment open_work autosave park decline raise_concern draft review check_draft confirm adjudicate"
        " check_adjudication return_draft submitted regrade graded correct rule ruled uploaded"
        " match third_review",
    ),
    (f"expert {OWNER}", "workbook worksheet"),
    (f"manager {OWNER}", "pause remove_member revoke_token"),
    (
        "manager",
        "settings edit_guidelines people person invite invite_again assign waive resolve_concern progress"
        " paste bulk edit_labels edit_conversation withdraw send_to_experts flagged_criteria"
        " add_role cancel_round keeping erase_project erase_member erase_case team_size send_to_third"
        " new_shared edit_shared retire_shared use_standing",
    ),
    ("manager", "inbox shortlist inbox_keeping"),
    # Studies
    (f"{MEMBERS} {OWNER}", "first_visit"),
    (OWNER, "practice assessment practice_rubric onboarding_feedback appraise appraised"),
    ("manager", "onboarding edit_terms edit_programme new_reference"),
    ("manager auditor", "references reference"),
    (f"{MEMBERS} {OWNER}", "studies take_a_break own_statement"),
    (OWNER, "add_time own_answer own_answer_done"),
    (OWNER, "check_sketch exercise_done"),
    ("manager", "switches care payroll statement"),
    ("auditor", "own_answers"),
    (OWNER, "lay_write lay_rate lay_rated lay_align lay_aligned"),
    (READERS, "families family"),
    ("manager", "new_variant"),
    (RESULTS, "family_report family_answers"),
    ("auditor", "ask_contrasts"),
    (OWNER, "contrast contrasted"),
    (READERS, "lay_studies"),
    ("manager", "synthetic_batches order_cases synthetic_batch"),
    (OWNER, "check_case case_checked"),
    (READERS, "continuations"),
    ("manager", "new_script edit_script"),
    (RESULTS, "continued_run"),
    ("auditor", "new_continued_run operate_continued_run"),
    ("manager auditor", "lay_start"),
    (RESULTS, "lay_report lay_words"),
    (f"manager expert {OWNER}", "calibration meeting"),
    ("manager", "close_calibration controls"),
    (OWNER, "calibrate_grades calibrate_rubric"),
    ("manager+auditor", "archive"),  # one person with both roles
    ("manager auditor", "upload table_template budget failed_rounds"),
    (
        READERS,
        "case events export export_file export_cases editions edition export_edition datasheet"
        " compare_editions consensus provenance edition_provenance shared_criteria shared_reach",
    ),
    (
        RESULTS,
        "runs run manifest answers answer leaderboard compare side_by_side judges operation audits audit"
        " audit_details compare_audits sample selection disputes register try_judges audit_files sample_csv"
        " audit_report bundle paper verify gates decision",
    ),
    (RESULTS, "missing_answers trend"),
    (RESULTS, "releases release"),
    ("auditor", "remove_run remove_judge"),
    (RESULTS, "lesson"),
    ("auditor", "improve_judge compare_lesson"),
    (
        "auditor",
        "generate judge physicians use_current_rubrics makers prompt draw pick top_up close_audit"
        " send_disputes send_suspects judge_graded use_held_out outside_worksheet new_gate sign_off"
        " retire_gate",
    ),
]
# Where fewer may POST than may look.
POSTS = [
    ("manager", "calibration"),
    ("auditor", "operation releases release"),
    ("manager auditor", "editions"),
]

API = [
    (MEMBERS, "GET /me"),
    (READERS, "GET /cases, GET /editions, GET /editions/{edition}/cases, GET /exports/{what}"),
    ("manager", "POST /cases"),
    (RESULTS, "GET /releases, GET /releases/{release}"),
    ("auditor", "POST /releases, POST /audits/plan"),
    ("auditor", "POST /runs/{run}/remove, POST /judges/remove"),
    (RESULTS, "GET /audits/{audit}/errors, GET /audits/{audit}/lessons"),
    (
        "auditor",
        "POST /audits/{audit}/drafts, POST /audits/{audit}/lessons, POST /audits/{audit}/lessons/compare",
    ),
    ("manager auditor", "POST /files, POST /editions"),
    (
        RESULTS,
        "GET /runs, GET /runs/{run}, GET /runs/{run}/answers, GET /runs/{run}/report,"
        " GET /runs/{run}/comparison, GET /runs/{run}/comparison/cases, GET /trend,"
        " GET /runs/{run}/operations, GET /operations/{operation}, GET /audits, GET /audits/{audit},"
        " GET /audits/{audit}/report, GET /gates, GET /gates/{gate}/decisions/{run}",
    ),
    (
        "auditor",
        "POST /runs, POST /runs/{run}/verdicts, GET /endpoints, POST /generations, POST /runs/{run}/judgings,"
        " POST /operations/{operation}/pause, POST /operations/{operation}/resume,"
        " POST /operations/{operation}/cancel, POST /audits, POST /audits/{audit}/top-up,"
        " POST /audits/{audit}/close, POST /gates, POST /gates/forecast, POST /gates/{gate}/retire",
    ),
]

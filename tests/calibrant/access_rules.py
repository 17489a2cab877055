"""Who may use each route. A route that is in none of these lists fails the tests."""

_BOARD_PAGES = """ -risk -compare -trade-offs -pairs -methods -history -configuration -slices -profile -overall-table
-risk-table -chart"""


def _board(name):
    return " ".join(name + page for page in ["", *_BOARD_PAGES.split()])


_ROUTES = {
    "anyone": f"""
        home healthz setup join login account_login account_inactive password_reset password_reset_confirm
        mfa_authenticate openid_connect_login openid_connect_callback socialaccount_login_cancelled
        logout account_logout choose-language
        leaderboards {_board("leaderboard")} {_board("snapshot")}
        api-leaderboards api-leaderboard api-snapshots api-snapshot api-configurations api-configuration
        api-slices api-comparison api-calibration api-schema api-docs api-unknown
    """,
    "anyone signed in": """
        account resend-form account_reauthenticate password-change mfa_index mfa_reauthenticate
        mfa_activate_totp mfa_deactivate_totp mfa_view_recovery_codes mfa_generate_recovery_codes
        mfa_download_recovery_codes
    """,
    "a member": "study",
    "operator": """
        chatbots endpoints test-endpoint new-study site-log audit-reward-model audit-steering audit-tuning
    """,
    "clinician": "desk rate-next",
    "the clinician whose rating it is": "rate rate-save rate-skip rate-correct feedback",
    "adjudicator": "cases case",
    "partner": "partner",
    "partner or admin": _board("partner-snapshot"),
    "admin": f"""
        data export upload upload-progress discard-upload erase log
        new-export export-progress delete-export
        language people change-roles password-link withdraw-invitation
        study-settings change-import
        blind-view blind-view-mentions blind-view-changed
        panel rater panel-rules rounds round practice write-reference
        rubric rubric-preview rubric-edit rubric-item rubric-download
        test-settings test-judge judge-test
        run-page run-figures run-action judges judge make-jury launch run verdicts verdict
        turn-results explore explore-heat-map explore-transcript reviews review send-for-review
        agreement agreement-json agreement-figures agreement-cases agreement-case
        calibration calibrate next-steps judge-rated calibration-json calibration-result calibration-file
        tuning tuning-cases tuning-case add-example compare-judges restore-version judge-bias
        tune proposal accept-proposal discard-proposal all-judges judge-scores
        judge-stability check-drift schedule-drift holdout-plan thresholds holdout-log unseal
        publish declaration amend-snapshot private-configurations listing tokens draft release-check
        corrected-scores corrected-file sample-to-rate
        {_board("scorer-draft")} {_board("partner-draft")}
        simulation simulation-start simulation-run vignettes vignette-schema cohort cohort-freeze cohort-member
        vignette-ledger vignette-ledger-file simulation-patient simulation-grid simulation-withdraw realism
        audits audit audit-cases audit-include audit-preference audit-scores audit-replacement audit-documents
        audit-gap audit-proxy audit-awareness
    """,
    "the admin whose export it is": "waiting-export export-file",
    "a partner's token": "api-private",
    "a simulate token": "api-simulations",
    "an admin's or a simulate token": "api-simulation api-release-check",
    "an admin's token": """
        api-draft api-export api-exports api-waiting-export api-export-file api-transcripts api-runs api-run
    """,
}
RULES = {name: rule for rule, names in _ROUTES.items() for name in names.split()}

MEMBERS = {"clinician", "other clinician", "adjudicator", "partner", "admin", "operator"}
SIGNED_IN = MEMBERS | {"outsider"}
TOKENS = {"partner's token", "admin's token", "simulate token", "outsider's token"}
LET_IN = {
    "anyone": SIGNED_IN | TOKENS | {"visitor"},
    "anyone signed in": SIGNED_IN,
    "a member": MEMBERS,
    "operator": {"operator"},
    "clinician": {"clinician", "other clinician"},
    "the clinician whose rating it is": {"clinician"},
    "adjudicator": {"adjudicator"},
    "partner": {"partner"},
    "partner or admin": {"partner", "admin", "operator"},
    "admin": {"admin", "operator"},
    "the admin whose export it is": {"admin"},
    "a partner's token": {"partner's token"},
    "an admin's token": {"admin's token"},
    "a simulate token": {"simulate token"},
    "an admin's or a simulate token": {"admin's token", "simulate token"},
}

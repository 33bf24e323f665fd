name: crdlint
description: Check the CRD changes of a Helm chart before you release it, or before you deploy a new version of it
branding:
  icon: shield
  color: blue

inputs:
  command:
    description: check, in a repository that publishes charts, or review, in one that deploys them.
    default: check
  charts:
    description: The charts to check, or the paths to review, one on each line. By default, the whole repository.
  base:
    description: A git ref or a chart to compare with. By default, each chart's last release, or for review the merge base.
  policy:
    description: helm, strict, semver or notes. By default, that of .crdlint.yaml, or else helm.
  comment:
    description: Whether to keep a comment on the pull request up to date, where the token may.
    default: 'true'
  arguments:
    description: More arguments for the command, one on each line.
  token:
    description: The token for the comment.
    default: ${{ github.token }}
  binary:
    description: The path of a crdlint to use, in place of installing one.

outputs:
  required-bump:
    description: The largest bump that any chart requires (major, minor, patch or none).
    value: ${{ steps.check.outputs.required-bump }}
  suggested-version:
    description: The version to release that chart as, or empty.
    value: ${{ steps.check.outputs.suggested-version }}
  note:
    description: The upgrade note in Markdown, or empty.
    value: ${{ steps.check.outputs.note }}
  report:
    description: The path of the JSON report, which has all of the above for each chart.
    value: ${{ steps.check.outputs.report }}

runs:
  using: composite
  steps:
    - id: check
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/scripts/action.sh"
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_CHARTS: ${{ inputs.charts }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_POLICY: ${{ inputs.policy }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_ARGUMENTS: ${{ inputs.arguments }}
        INPUT_TOKEN: ${{ inputs.token }}
        CRDLINT_BINARY: ${{ inputs.binary }}
        ACTION_REPOSITORY: ${{ github.action_repository }}

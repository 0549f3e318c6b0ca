#!/usr/bin/env bash
set -euo pipefail
proposal=$RUNNER_TEMP/proposal
body=$RUNNER_TEMP/body.md
repository=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY

if [ -d "$proposal/$FOLDER" ]; then
    cp -r "$proposal/$FOLDER" .
fi
if [ -z "$(git status --porcelain -- "$FOLDER")" ]; then
    echo "Nothing has changed in \`$FOLDER\`." | tee -a "$GITHUB_STEP_SUMMARY"
    exit 0
fi

branch=$FOLDER/$GITHUB_RUN_ID-$GITHUB_RUN_ATTEMPT
git switch --create "$branch"
git add --all -- "$FOLDER"
git -c user.name='github-actions[bot]' -c user.email='github-actions[bot]@users.noreply.github.com' commit --message "$TITLE"
gh auth setup-git
git push origin "$branch"

# The reports quote packages and servers, and indented lines stay text. A pull request's text has a limit.
printf 'From %s\n\n' "$repository/actions/runs/$GITHUB_RUN_ID" >"$body"
cat "$proposal"/*.txt | tr -d '\r' | sed 's/^/    /' >>"$body"
truncate --size '<60000' "$body"

# Without `--repo`, a fork could propose its changes to the repository that it was forked from.
if answer=$(gh pr create --repo "$GITHUB_REPOSITORY" --base "$GITHUB_REF_NAME" --head "$branch" --title "$TITLE" \
    --body-file "$body" 2>&1); then
    echo "$answer" | tee -a "$GITHUB_STEP_SUMMARY"
    exit 0
fi
echo "$answer" >&2
advice="The branch is pushed. Open its pull request at $repository/compare/$GITHUB_REF_NAME...$branch?expand=1"
echo "::warning::$advice"
printf '%s\n\n' "$advice" | cat - "$body" >>"$GITHUB_STEP_SUMMARY"
# A new repository forbids this until its owner allows it, which is no failure of the run.
[[ $answer == *"not permitted to create"* ]]

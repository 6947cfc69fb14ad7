# The VS Code extension. These targets need Node 20 or later.
.PHONY: vsix test-editor lint-client

NODE_MODULES := node_modules/.package-lock.json

$(NODE_MODULES): package-lock.json
	npm ci

vsix: setup $(NODE_MODULES)
	.venv/bin/uv build --quiet --wheel --clear --out-dir dist/extension
	npm run --silent build
	@# The bundles hold these packages' code, and their licences ask that their text goes along.
	set -e; packages="$$(npm ls --omit=dev --all --parseable)"; echo "$$packages" | tail -n +2 | while read -r each; do \
	  printf '\n==== %s\n\n' "$${each##*node_modules/}"; cat "$$each"/[Ll][Ii][Cc][Ee][Nn]*; \
	done >dist/extension/ThirdPartyNotices.txt
	npm run --silent package

test-editor: vsix
	npm test

lint-client: $(NODE_MODULES)
	npm run --silent lint

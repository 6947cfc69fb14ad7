# The VS Code extension. These targets need Node 20 or later.
.PHONY: vsix test-editor lint-client

NODE_MODULES := node_modules/.package-lock.json

$(NODE_MODULES): package-lock.json
	npm ci

vsix: setup $(NODE_MODULES)
	.venv/bin/uv build --quiet --wheel --clear --out-dir dist/extension
	npm run --silent build
	npm run --silent package

test-editor: vsix
	npm test

lint-client: $(NODE_MODULES)
	npm run --silent lint

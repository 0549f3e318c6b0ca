// `node scripts.cjs TYPESCRIPT`: a JSON question on each line of stdin, and its answer on a line of stdout.
// scripts.py has their types. Python counts code points and JavaScript UTF-16 units, so indexes are converted here.
'use strict';

const ts = require(process.argv[2]);
const readline = require('node:readline');

const Kind = ts.SyntaxKind;
// The language or the browser calls these by itself.
const CALLED_IMPLICITLY = new Set([
  'adoptedCallback', 'attributeChangedCallback', 'connectedCallback', 'constructor', 'disconnectedCallback',
  'handleEvent', 'observedAttributes', 'then', 'toJSON', 'toString', 'valueOf',
]);
const DUPLICATE_NAME_CODES = new Set([2300, 2323, 2393, 2395, 2440, 2451]);

const toUnits = (text, index) => (/[\ud800-\udbff]/.test(text) ? [...text].slice(0, index).join('').length : index);
const toIndex = (text, units) => (/[\ud800-\udbff]/.test(text) ? [...text.slice(0, units)].length : units);

function parse(path, text) {
  return /\.jsonc?$/.test(path) ? ts.parseJsonText(path, text) : ts.createSourceFile(path, text, ts.ScriptTarget.Latest, true);
}

/** Every node, without recursion, since generated code nests deeply. */
function* descendants(root) {
  const pending = [root];
  while (pending.length) {
    const node = pending.pop();
    yield node;
    ts.forEachChild(node, (child) => void pending.push(child));
  }
}

/** A program of these texts and what they import, without the standard library. */
function programOf(texts, followsImports) {
  const options = {
    allowJs: true, noLib: true, noResolve: !followsImports, types: [], jsx: ts.JsxEmit.Preserve,
    target: ts.ScriptTarget.Latest, module: ts.ModuleKind.Preserve, moduleResolution: ts.ModuleResolutionKind.Bundler,
  };
  const host = ts.createCompilerHost(options, true);
  host.readFile = (path) => texts.get(path) ?? ts.sys.readFile(path);
  return ts.createProgram([...texts.keys()], options, host);
}

function firstError({ path, text }) {
  const file = parse(path, text);
  // The parser takes TypeScript's syntax in a JavaScript file too, and only a program objects.
  const isJavaScript = /\.[cm]?jsx?$/.test(path);
  const [error] = isJavaScript ? programOf(new Map([[`/${path}`, text]]), false).getSyntacticDiagnostics() : file.parseDiagnostics;
  if (!error) return null;
  const line = file.getLineAndCharacterOfPosition(error.start).line + 1;
  return `line ${line}: ${ts.flattenDiagnosticMessageText(error.messageText, ' ')}`;
}

function isListItem(node) {
  return ts.isEnumMember(node) || ts.isParameter(node) || ts.isBindingElement(node) || ts.isObjectLiteralExpression(node.parent);
}

/** The declaration whose name stands at a position, or that begins there and has none. */
function declaredAt(file, position) {
  let found = null;
  for (const node of descendants(file)) {
    if (node === file || node.pos > position || node.end <= position) continue;
    const isAssignment = ts.isBinaryExpression(node) && node.operatorToken.kind === Kind.EqualsToken && ts.isExpressionStatement(node.parent);
    const name = isAssignment ? node.left : node.name;
    const standsAlone = ts.isStatement(node) || ts.isClassElement(node) || ts.isTypeElement(node) || isListItem(node) || ts.isVariableDeclaration(node);
    const isThere = name ? name.getStart() <= position && position < name.end : node.getStart() === position;
    if ((standsAlone || isAssignment) && isThere && (!found || node.end - node.pos <= found.end - found.pos)) found = node;
  }
  return found;
}

function runsCode(node) {
  if (!node || ts.isFunctionLike(node)) return false;
  const isCall = ts.isCallExpression(node) || ts.isNewExpression(node) || ts.isTaggedTemplateExpression(node);
  const isAssignment = ts.isBinaryExpression(node) && node.operatorToken.kind === Kind.EqualsToken;
  const counts = [Kind.PlusPlusToken, Kind.MinusMinusToken].includes(node.operator);
  return isCall || isAssignment || counts || ts.isAwaitExpression(node) || Boolean(ts.forEachChild(node, runsCode));
}

/** The package that a class's base is imported from. */
function packageOfBase(owner) {
  const base = owner.heritageClauses?.find((clause) => clause.token === Kind.ExtendsKeyword)?.types[0]?.getText().split(/\W/)[0];
  const importsIt = (statement) => ts.isImportDeclaration(statement) && statement.importClause?.getText().split(/\W+/).includes(base);
  const from = base && owner.getSourceFile().statements.find(importsIt)?.moduleSpecifier.text;
  return from && !from.startsWith('.') ? from : null;
}

function isCalledImplicitly(node) {
  const name = ts.isConstructorDeclaration(node) ? 'constructor' : node.name?.getText() ?? '';
  const isMember = ts.isClassElement(node) || ts.isObjectLiteralExpression(node.parent);
  return isMember && (CALLED_IMPLICITLY.has(name) || name.startsWith('[Symbol.'));
}

/** The package whose base class can reach a member. What Stimulus calls is known to the Symfony index. */
function basePackageOf(node) {
  const isPrivate = node.name?.getText().startsWith('#') || ts.getCombinedModifierFlags(node) & ts.ModifierFlags.Private;
  const from = ts.isClassLike(node.parent) && !isPrivate ? packageOfBase(node.parent) : null;
  return from?.includes('stimulus') ? null : from;
}

function obstaclesTo(node) {
  const obstacles = [];
  if (runsCode(node.initializer ?? node.right ?? (ts.isExportAssignment(node) ? node.expression : null))) obstacles.push('its value runs code');
  if (ts.canHaveDecorators(node) && ts.getDecorators(node)?.length) obstacles.push('its decorator may use it');
  if (ts.isParameter(node) || ts.isArrayBindingPattern(node.parent)) obstacles.push('those after it are known by their position');
  if (ts.isEnumMember(node)) {
    const next = node.parent.members[node.parent.members.indexOf(node) + 1];
    if (next && !next.initializer) obstacles.push('the value of the next member follows from it');
  }
  return obstacles;
}

function declaration({ path, text, index }) {
  const file = parse(path, text);
  const node = declaredAt(file, toUnits(text, index));
  if (!node) return null;
  const list = ts.isVariableDeclaration(node) && ts.isVariableStatement(node.parent.parent) ? node.parent : null;
  if (ts.isVariableDeclaration(node) && !list) return null;
  const whole = list?.parent ?? (ts.isBinaryExpression(node) ? node.parent : node);

  // A file's licence is a JSDoc comment too, and is parted from the first declaration by an empty line.
  const comment = whole.jsDoc?.at(-1);
  const isAttached = comment && !/\n\s*\n/.test(text.slice(comment.end, whole.getStart()));
  const isLeading = (kinds) => (modifier) => kinds.includes(modifier.kind);
  const after = (kinds) => {
    const modifiers = whole.modifiers ?? [];
    const count = modifiers.findIndex((modifier) => !isLeading(kinds)(modifier));
    const last = (count < 0 ? modifiers : modifiers.slice(0, count)).at(-1);
    return last ? last.end + /^\s*/.exec(text.slice(last.end))[0].length : whole.getStart();
  };
  const keywordStart = after([Kind.Decorator, Kind.ExportKeyword, Kind.DefaultKeyword, Kind.DeclareKeyword]);
  const items = list?.declarations ?? [];
  const [previous, next] = [items[items.indexOf(node) - 1], items[items.indexOf(node) + 1]];
  const sharedItem = next ? [node.getStart(), next.getStart()] : previous && [previous.end, node.end];
  const indexes = {
    start: isAttached ? comment.getStart() : whole.getStart(),
    code_start: whole.getStart(),
    modifiers_start: after([Kind.Decorator]),
    keyword_start: keywordStart,
    name_start: list ? node.getStart() : keywordStart,
    name_end: list || text[whole.end - 1] !== ';' ? node.end : whole.end - 1,
    end: whole.end,
  };
  const isOnlyImport = (statement) => statement === whole || (ts.isImportDeclaration(statement) && statement.importClause);
  return {
    ...Object.fromEntries(Object.entries(indexes).map(([key, units]) => [key, toIndex(text, units)])),
    shared_item: sharedItem?.map((units) => toIndex(text, units)) ?? null,
    is_in_list: isListItem(node),
    is_member: !(list || ts.isStatement(node)),
    fills_file: ts.isClassDeclaration(node) && file.statements.every(isOnlyImport),
    is_called_implicitly: isCalledImplicitly(node),
    base_package: basePackageOf(node),
    obstacles: obstaclesTo(node),
  };
}

function occurrences({ path, text, name }) {
  const found = [];
  for (const node of descendants(parse(path, text))) {
    if (node.text !== name || !node.parent) continue;
    const { parent } = node;
    const isDestructured = ts.isBindingElement(parent) && ts.isObjectBindingPattern(parent.parent) && (parent.propertyName ?? parent.name) === node;
    if (ts.isStringLiteralLike(node)) {
      if (parent.name !== node && !ts.isImportDeclaration(parent)) found.push({ start: node.getStart() + 1, kind: 'string' });
    } else if (isDestructured || (ts.isPropertyAccessExpression(parent) && parent.name === node)) {
      found.push({ start: node.getStart(), kind: 'property' });
    } else if (ts.isIdentifier(node) && (parent.name !== node || ts.isImportSpecifier(parent))) {
      found.push({ start: node.getStart(), kind: 'variable' });
    }
  }
  return found.map(({ start, kind }) => ({ start: toIndex(text, start), kind })).sort((left, right) => left.start - right.start);
}

/** After a rename, what had the new name before must share neither a symbol nor an inherited member with what got it. */
function conflict({ files, name }) {
  const [before, after] = ['before', 'after'].map((key) => programOf(new Map(files.map((file) => [file.path, file[key]])), true));
  const checker = after.getTypeChecker();
  const starts = new Map(files.map((file) => [file.path, new Set(file.starts.map((index) => toUnits(file.after, index)))]));
  const isRenamed = (identifier) => starts.get(identifier.getSourceFile().fileName)?.has(identifier.getStart()) ?? false;
  const duplicates = (program, path) => {
    const file = program.getSourceFile(path);
    return [...program.getSemanticDiagnostics(file), ...file.bindDiagnostics].filter(({ code }) => DUPLICATE_NAME_CODES.has(code)).length;
  };
  for (const { path, before: oldText } of files) {
    const symbols = [new Set(), new Set()];
    for (const node of descendants(after.getSourceFile(path))) {
      if (!ts.isMemberName(node) || node.text !== name) continue;
      const { parent } = node;
      const symbol = ts.isShorthandPropertyAssignment(parent) ? checker.getShorthandAssignmentValueSymbol(parent) : checker.getSymbolAtLocation(node);
      if (symbol?.declarations) symbols[Number(isRenamed(node))].add(symbol);
      if (ts.isClassElement(parent) && parent.name === node) {
        const bases = checker.getTypeAtLocation(parent.parent).getBaseTypes() ?? [];
        const inherited = bases.flatMap((base) => base.getProperty(name)?.declarations ?? []);
        if (inherited.some((member) => member.name && isRenamed(member.name) !== isRenamed(node))) return path;
      }
    }
    if ([...symbols[0]].some((symbol) => symbols[1].has(symbol))) return path;
    if (oldText.includes(name) && duplicates(after, path) > duplicates(before, path)) return path;
  }
  return null;
}

const questions = { conflict, declaration, firstError, occurrences };
readline.createInterface({ input: process.stdin }).on('line', (line) => {
  const request = JSON.parse(line);
  process.stdout.write(`${JSON.stringify(questions[request.question](request))}\n`);
});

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
// Errors of syntax that only the checker reports: a reserved or repeated name, a misplaced keyword, a bad expression.
const EARLY_ERROR_CODES = new Set([
  1005, 1030, 1104, 1105, 1107, 1155, 1184, 1214, 1232, 1262, 1308, 1359, 1473, 1474, 2392, 2414, 2427, 2431, 2451, 2457, 5076,
]);
// The checker takes seconds over a larger file.
const MOST_CHECKED_CHARACTERS = 200_000;
// Only strict code forbids `010` and `'\1'`.
const OCTAL_CODES = new Set([1121, 1487, 1488, 1489]);
const LISTS_MEMBERS = /^(Object\.(assign|entries|keys|values)|JSON\.stringify|Reflect\.ownKeys|structuredClone)$/;

const HIGH_SURROGATE = /[\ud800-\udbff]/;
const JSON_FILE = /\.jsonc?$/;

function toUnits(text, index) {
  if (!HIGH_SURROGATE.test(text)) return index;
  const codePoints = [...text];
  return codePoints.slice(0, index).join('').length;
}

function toIndex(text, units) {
  if (!HIGH_SURROGATE.test(text)) return units;
  return [...text.slice(0, units)].length;
}

function isAssignment(node) {
  return ts.isBinaryExpression(node) && node.operatorToken.kind === Kind.EqualsToken;
}

/** The items before and after one of a list. */
function neighbours(list, item) {
  const index = list.indexOf(item);
  return [list[index - 1], list[index + 1]];
}

function parse(path, text) {
  return JSON_FILE.test(path) ? ts.parseJsonText(path, text) : ts.createSourceFile(path, text, ts.ScriptTarget.Latest, true);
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

function errorsIn(path, text) {
  if (JSON_FILE.test(path)) return parse(path, text).parseDiagnostics;
  // The parser takes TypeScript's syntax in a JavaScript file too, and only a program objects.
  const program = programOf(new Map([[`/${path}`, text]]), false);
  const file = program.getSourceFile(`/${path}`);
  const errors = program.getSyntacticDiagnostics(file).filter(({ code }) => ts.isExternalModule(file) || !OCTAL_CODES.has(code));
  if (errors.length || text.length > MOST_CHECKED_CHARACTERS) return errors;
  return program.getSemanticDiagnostics(file).filter(({ code }) => EARLY_ERROR_CODES.has(code));
}

function firstError({ path, text }) {
  // Flow is another language.
  if (/^\s*\/[/*][\s*]*@flow\b/.test(text)) return null;
  const [error] = errorsIn(path, text);
  if (!error) return null;
  const line = error.file.getLineAndCharacterOfPosition(error.start).line + 1;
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
    const isAssignmentStatement = isAssignment(node) && ts.isExpressionStatement(node.parent);
    const name = isAssignmentStatement ? node.left : node.name;
    const standsAlone = ts.isStatement(node) || ts.isClassElement(node) || ts.isTypeElement(node) || isListItem(node) || ts.isVariableDeclaration(node);
    // Of several overloads, tsserver gives the name of the first alone.
    const mayBeKnownByStart = !name || ts.isFunctionLike(node);
    const isAtName = name && name.getStart() <= position && position < name.end;
    const isAtStart = mayBeKnownByStart && node.getStart() === position;
    const isInnermost = !found || node.end - node.pos <= found.end - found.pos;
    if ((standsAlone || isAssignmentStatement) && (isAtName || isAtStart) && isInnermost) found = node;
  }
  return found;
}

function runsCode(node) {
  if (!node || ts.isFunctionLike(node)) return false;
  const isCall = ts.isCallExpression(node) || ts.isNewExpression(node) || ts.isTaggedTemplateExpression(node);
  const isIncrement = [Kind.PlusPlusToken, Kind.MinusMinusToken].includes(node.operator);
  return isCall || isAssignment(node) || isIncrement || ts.isAwaitExpression(node) || Boolean(ts.forEachChild(node, runsCode));
}

/** The package that a class's base is imported from. */
function packageOfBase(owner) {
  const extendsClause = owner.heritageClauses?.find((clause) => clause.token === Kind.ExtendsKeyword);
  const base = extendsClause?.types[0]?.getText().split(/\W/)[0];
  if (!base) return null;
  const importsBase = (statement) => ts.isImportDeclaration(statement) && statement.importClause?.getText().split(/\W+/).includes(base);
  const from = owner.getSourceFile().statements.find(importsBase)?.moduleSpecifier.text;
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
  const value = ts.isExportAssignment(node) ? node.expression : node.initializer ?? node.right;
  if (runsCode(value)) obstacles.push('its value runs code');
  if (ts.canHaveDecorators(node) && ts.getDecorators(node)?.length) obstacles.push('its decorator may use it');
  if (ts.isParameter(node) || ts.isArrayBindingPattern(node.parent)) obstacles.push('those after it are known by their position');
  if (ts.isBindingElement(node) && node.parent.elements.some((element) => element !== node && element.dotDotDotToken)) {
    obstacles.push('the rest element would get its value');
  }
  if (ts.isEnumMember(node)) {
    const [, next] = neighbours(node.parent.members, node);
    if (next && !next.initializer) obstacles.push('the value of the next member follows from it');
  }
  return obstacles;
}

/** Whether a semicolon must take the place of a deleted statement or member. */
function partsNeighbours(node) {
  // TypeScript takes an object literal's method or accessor for a class element too.
  if (isListItem(node) || (!ts.isStatement(node) && !ts.isClassElement(node))) return false;
  const siblings = node.parent.statements ?? node.parent.members;
  if (!siblings) return true;
  const [previous, next] = neighbours(siblings, node);
  if (!previous || !next || previous.getText().endsWith(';')) return false;
  const isClosed = ts.isFunctionLike(previous) || ts.isClassDeclaration(previous);
  return !isClosed && /^([([`+\-*/<]|(in|instanceof)\b)/.test(next.getText());
}

function ownerOf(node) {
  if (ts.isEnumMember(node)) return node.parent;
  if (!ts.isObjectLiteralExpression(node.parent)) return null;
  let holder = node.parent.parent;
  while (ts.isAsExpression(holder) || ts.isSatisfiesExpression(holder) || ts.isParenthesizedExpression(holder)) holder = holder.parent;
  return ts.isVariableDeclaration(holder) && ts.isIdentifier(holder.name) ? holder : null;
}

/** Where a declaration goes on after its leading modifiers of these kinds. */
function afterModifiers(node, kinds, text) {
  let last = null;
  for (const modifier of node.modifiers ?? []) {
    if (!kinds.includes(modifier.kind)) break;
    last = modifier;
  }
  if (!last) return node.getStart();
  const [space] = /^\s*/.exec(text.slice(last.end));
  return last.end + space.length;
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
  const keywordStart = afterModifiers(whole, [Kind.Decorator, Kind.ExportKeyword, Kind.DefaultKeyword, Kind.DeclareKeyword], text);
  const items = list?.declarations ?? [];
  const [previous, next] = neighbours(items, node);
  const sharedItem = next ? [node.getStart(), next.getStart()] : previous && [previous.end, node.end];
  const indexes = {
    start: isAttached ? comment.getStart() : whole.getStart(),
    code_start: whole.getStart(),
    modifiers_start: afterModifiers(whole, [Kind.Decorator], text),
    keyword_start: keywordStart,
    name_start: list ? node.getStart() : keywordStart,
    name_end: list || text[whole.end - 1] !== ';' ? node.end : whole.end - 1,
    end: whole.end,
  };
  const owner = ownerOf(node);
  const isOnlyImport = (statement) => statement === whole || (ts.isImportDeclaration(statement) && statement.importClause);
  return {
    ...Object.fromEntries(Object.entries(indexes).map(([key, units]) => [key, toIndex(text, units)])),
    shared_item: sharedItem?.map((units) => toIndex(text, units)) ?? null,
    is_in_list: isListItem(node),
    is_member: !(list || ts.isStatement(node)),
    fills_file: ts.isClassDeclaration(node) && file.statements.every(isOnlyImport),
    parts_neighbours: !sharedItem && partsNeighbours(whole),
    is_default_export: ts.isExportAssignment(node) || Boolean(whole.modifiers?.some(({ kind }) => kind === Kind.DefaultKeyword)),
    owner: owner?.name.text ?? null,
    is_owner_exported: Boolean(owner && ts.getCombinedModifierFlags(owner) & ts.ModifierFlags.Export),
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

function wholeReads({ path, text, name }) {
  const starts = [];
  for (const node of descendants(parse(path, text))) {
    if (!ts.isIdentifier(node) || node.text !== name) continue;
    const { parent } = node;
    const isComputed = ts.isElementAccessExpression(parent) && parent.expression === node && !ts.isStringLiteralLike(parent.argumentExpression);
    const isListed = ts.isCallExpression(parent) && LISTS_MEMBERS.test(parent.expression.getText());
    if (isComputed || isListed || ts.isSpreadAssignment(parent) || ts.isForInStatement(parent)) starts.push(toIndex(text, node.getStart()));
  }
  return starts.sort((left, right) => left - right);
}

function declaredNames({ path, text, areMembers }) {
  const { statements } = parse(path, text);
  const declared = areMembers ? statements[0].members : statements.flatMap((statement) => statement.declarationList?.declarations ?? [statement]);
  return declared.map((node) => node.name?.getText() ?? '');
}

/** What a module would export under one name, were no export to hide another. */
function exportsNamed(checker, file, name) {
  const stars = file.statements.filter((statement) => ts.isExportDeclaration(statement) && !statement.exportClause);
  const modules = stars.map((star) => checker.getSymbolAtLocation(star.moduleSpecifier)).filter(Boolean);
  const passedOn = modules.map((module) => checker.tryGetMemberInModuleExports(name, module));
  const resolve = (symbol) => (symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol);
  return [...new Set([...passedOn, file.symbol?.exports?.get(name)].filter(Boolean).map(resolve))];
}

/** In JavaScript, `this.name = …` declares a field. */
function isAssignedField(node) {
  const access = node.parent;
  const isOnThis = ts.isPropertyAccessExpression(access) && access.expression.kind === Kind.ThisKeyword;
  return isOnThis && ts.isBinaryExpression(access.parent) && access.parent.left === access;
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
    const hadTheName = new Set();
    const gotTheName = new Set();
    for (const node of descendants(after.getSourceFile(path))) {
      if (!ts.isMemberName(node) || node.text !== name) continue;
      const { parent } = node;
      const symbol = ts.isShorthandPropertyAssignment(parent) ? checker.getShorthandAssignmentValueSymbol(parent) : checker.getSymbolAtLocation(node);
      if (symbol?.declarations) (isRenamed(node) ? gotTheName : hadTheName).add(symbol);
      if (ts.isClassElement(parent) && parent.name === node) {
        const isRival = (other) => ts.isMemberName(other) && other.text === name && isAssignedField(other) && !isRenamed(other);
        if (isRenamed(node) && [...descendants(parent.parent)].some(isRival)) return path;
        const bases = checker.getTypeAtLocation(parent.parent).getBaseTypes() ?? [];
        const inherited = bases.flatMap((base) => base.getProperty(name)?.declarations ?? []);
        if (inherited.some((member) => member.name && isRenamed(member.name) !== isRenamed(node))) return path;
      }
    }
    if ([...hadTheName].some((symbol) => gotTheName.has(symbol))) return path;
    const exported = exportsNamed(checker, after.getSourceFile(path), name);
    const isRenamedSymbol = (symbol) => symbol.declarations?.some((declared) => declared.name && isRenamed(declared.name));
    if (exported.length > 1 && exported.some(isRenamedSymbol)) return path;
    if (oldText.includes(name) && duplicates(after, path) > duplicates(before, path)) return path;
  }
  return null;
}

const questions = { conflict, declaration, declaredNames, firstError, occurrences, wholeReads };
readline.createInterface({ input: process.stdin }).on('line', (line) => {
  const request = JSON.parse(line);
  process.stdout.write(`${JSON.stringify(questions[request.question](request))}\n`);
});

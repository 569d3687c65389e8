// Prints what TypeScript's checker says each name in the current folder refers to, for benchmarks/references.py.
const path = require("node:path");
const ts = require("typescript");

const paths = ts.sys.readDirectory(".", [".ts", ".tsx"], ["**/node_modules"]);
const program = ts.createProgram(paths, {
  strict: true,
  target: ts.ScriptTarget.ESNext,
  module: ts.ModuleKind.ESNext,
  moduleResolution: ts.ModuleResolutionKind.Bundler,
  jsx: ts.JsxEmit.Preserve,
});
const checker = program.getTypeChecker();
const result = { files: paths.map(path.normalize), definitions: [], uses: [] };

function place(name) {
  const file = name.getSourceFile();
  const { line } = file.getLineAndCharacterOfPosition(name.getStart());
  return [path.relative(".", file.fileName), line + 1, name.getText()];
}

function isDefinition(node) {
  const isFunction = node.initializer && ts.isFunctionLike(node.initializer);
  const isType = ts.isClassDeclaration(node) || ts.isInterfaceDeclaration(node) || ts.isTypeAliasDeclaration(node);
  const isMethod = ts.isMethodDeclaration(node) && ts.isClassLike(node.parent);
  return isType || isMethod || ts.isFunctionDeclaration(node) || (ts.isVariableDeclaration(node) && isFunction);
}

// For each method of a base or an interface, the methods that override it.
const overrides = new Map();

function noteOverrides(owner, method) {
  for (const base of (owner.heritageClauses ?? []).flatMap((clause) => clause.types)) {
    const type = checker.getTypeAtLocation(base);
    for (const { name } of type.getProperty(method.getText())?.declarations ?? []) {
      overrides.set(name, [...(overrides.get(name) ?? []), method]);
    }
    for (const declaration of type.symbol?.declarations ?? []) noteOverrides(declaration, method);
  }
}

function visit(node) {
  if (ts.isMethodDeclaration(node)) noteOverrides(node.parent, node.name);
  if (ts.isIdentifier(node)) {
    const parent = node.parent;
    let symbol = ts.isShorthandPropertyAssignment(parent)
      ? checker.getShorthandAssignmentValueSymbol(parent)
      : checker.getSymbolAtLocation(node);
    if (symbol && symbol.flags & ts.SymbolFlags.Alias) symbol = checker.getAliasedSymbol(symbol);
    const names = (symbol?.declarations ?? []).map((each) => each.name).filter(Boolean);
    if (!names.includes(node)) result.uses.push([node, names]);
    else if (isDefinition(parent) && names[0] === node) result.definitions.push(place(node));
  }
  ts.forEachChild(node, visit);
}

for (const file of paths) visit(program.getSourceFile(file));
result.uses = result.uses.map(([node, names]) => [
  place(node),
  names.map(place),
  names.flatMap((name) => overrides.get(name) ?? []).map(place),
]);
console.log(JSON.stringify(result));

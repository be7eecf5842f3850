//! Cuts the worker's module in two, so that the prompt need not wait for the tools' code.
//!
//! A tool is a future, so it is only ever called through the function table. In the first half its
//! slots hold stubs, which have the glue load the second half. That fills the slots with the real
//! functions, and imports all else from the first. So any cut is correct; the names below only make a good one.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use anyhow::{Context, Result, bail};
use walrus::ir::{Value, Visitor, dfs_in_order};
use walrus::{
    ConstExpr, ElementItems, ElementKind, ExportItem, FunctionBuilder, FunctionId, FunctionKind,
    GlobalKind, ImportKind, ImportedFunction, Module, ModuleConfig, TableId, passes,
};

/// A function in the table whose name holds one of these belongs to the second half.
const TOOLS: &[&str] = &[
    "::kafka::",
    "::unix::",
    "::tool::",
    "::host::",
    "::lab::",
    "jaq_",
    "::rehearse::",
    "::why::",
    "::drill::commands::",
];
/// But for these: a shell may start in a broker's log dir.
const DISKS: &str = "::host::disk::";
/// A function whose name ends in one of these belongs there too, and is given a slot.
const ENTRIES: &[&str] =
    &["::import::Import>::read", "::journal::Journal>::open", "::server_log::lines"];
/// The export that loads the second half, and the name under which that imports the first.
const LOADER: &str = "require_tools";
const FIRST_HALF: &str = "worker";

pub(crate) struct Halves {
    pub(crate) core: Vec<u8>,
    pub(crate) tools: Vec<u8>,
}

/// `wasm` must have its functions' names. The halves have none.
pub(crate) fn split(wasm: &[u8]) -> Result<Halves> {
    let mut config = ModuleConfig::new();
    config.generate_name_section(false).generate_producers_section(false);
    let parse = || config.parse(wasm).and_then(with_entries_in_table);
    let (mut core, mut tools) = (parse()?, parse()?);
    let early = needed_early(&core)?;
    let mut hasher = DefaultHasher::new();
    wasm.hash(&mut hasher);
    let names = Names { build: hasher.finish() };

    keep_only_tools(&mut tools, &early, &names)?;
    let wanted: BTreeSet<_> = tools.imports.iter().map(|import| import.name.as_str()).collect();
    for (name, item) in names.of_all(&core) {
        if wanted.contains(name.as_str()) {
            core.exports.add(&name, item);
        }
    }
    put_stubs(&mut core, &early)?;
    Ok(Halves { core: core.emit_wasm(), tools: tools.emit_wasm() })
}

fn name(module: &Module, function: FunctionId) -> &str {
    module.funcs.get(function).name.as_deref().unwrap_or_default()
}

fn is_entry(name: &str) -> bool {
    ENTRIES.iter().any(|end| name.ends_with(end))
}

fn with_entries_in_table(mut module: Module) -> Result<Module> {
    let functions = module.funcs.iter().map(|function| function.id());
    let entries = Vec::from_iter(functions.filter(|&id| is_entry(name(&module, id))));
    let (table, _) = slots(&module)?;
    let table = module.tables.get_mut(table);
    table.initial += entries.len() as u64;
    table.maximum = Some(table.initial);
    for segment in module.elements.iter_mut() {
        if let ElementItems::Functions(functions) = &mut segment.items {
            functions.extend(&entries);
        }
    }
    Ok(module)
}

/// Functions by their index, which is the same in both parses of the module.
type Functions = BTreeSet<usize>;

/// All that the exports and the table's other functions can call directly.
fn needed_early(module: &Module) -> Result<Functions> {
    struct Pending(Vec<FunctionId>);
    impl Visitor<'_> for Pending {
        fn visit_function_id(&mut self, callee: &FunctionId) {
            self.0.push(*callee);
        }
    }
    let is_tool = |id: &FunctionId| {
        let name = name(module, *id);
        TOOLS.iter().any(|part| name.contains(part)) && !name.contains(DISKS)
    };
    let exported = module.exports.iter().filter_map(|export| match export.item {
        ExportItem::Function(id) => Some(id),
        _ => None,
    });
    let in_table = slots(module)?.1.into_iter().map(|(_, id)| id).filter(|id| !is_tool(id));
    let imported = module.funcs.iter().filter(|it| matches!(it.kind, FunctionKind::Import(_)));
    let roots = exported.chain(in_table).chain(module.start).chain(imported.map(|it| it.id()));
    let (mut pending, mut early) = (Pending(roots.collect()), Functions::new());
    while let Some(id) = pending.0.pop() {
        if !is_entry(name(module, id))
            && early.insert(id.index())
            && let FunctionKind::Local(function) = &module.funcs.get(id).kind
        {
            dfs_in_order(&mut pending, function, function.entry_block());
        }
    }
    Ok(early)
}

/// The function table, and what each of its slots holds.
fn slots(module: &Module) -> Result<(TableId, Vec<(i32, FunctionId)>)> {
    match Vec::from_iter(module.elements.iter().map(|it| (&it.kind, &it.items)))[..] {
        [
            (
                &ElementKind::Active { table, offset: ConstExpr::Value(Value::I32(first)) },
                ElementItems::Functions(functions),
            ),
        ] => Ok((table, (first..).zip(functions.iter().copied()).collect())),
        _ => bail!("the module does not fill its table with one segment"),
    }
}

fn fill_slot(module: &mut Module, table: TableId, slot: i32, function: FunctionId) {
    let place = ElementKind::Active { table, offset: ConstExpr::Value(Value::I32(slot)) };
    let segment = module.elements.add(place, ElementItems::Functions(vec![function]));
    module.tables.get_mut(table).elem_segments.insert(segment);
}

/// What the halves call the things that they share.
struct Names {
    /// Is part of the memory's name, so that halves of different builds do not link.
    build: u64,
}

impl Names {
    fn of_all(&self, module: &Module) -> Vec<(String, ExportItem)> {
        let functions = module.funcs.iter().map(|it| (it.id().index().to_string(), it.id().into()));
        let tables =
            module.tables.iter().map(|it| (format!("t{}", it.id().index()), it.id().into()));
        let globals =
            module.globals.iter().map(|it| (format!("g{}", it.id().index()), it.id().into()));
        let memory =
            module.memories.iter().map(|it| (format!("m{:x}", self.build), it.id().into()));
        functions.chain(tables).chain(globals).chain(memory).collect()
    }
}

fn keep_only_tools(module: &mut Module, early: &Functions, names: &Names) -> Result<()> {
    let (table, slots) = slots(module)?;
    (module.imports, module.exports, module.start) = Default::default();
    (module.data, module.elements) = Default::default();
    for (name, item) in names.of_all(module) {
        let mut import = |kind: ImportKind| module.imports.add(FIRST_HALF, &name, kind);
        match item {
            ExportItem::Function(id) if early.contains(&id.index()) => {
                let function = module.funcs.get_mut(id);
                let (import, ty) = (import(id.into()), function.ty());
                function.kind = FunctionKind::Import(ImportedFunction { import, ty });
            }
            ExportItem::Table(id) => {
                let table = module.tables.get_mut(id);
                (table.import, table.elem_segments) = (Some(import(id.into())), Default::default());
            }
            ExportItem::Memory(id) => {
                let memory = module.memories.get_mut(id);
                (memory.import, memory.data_segments) =
                    (Some(import(id.into())), Default::default());
            }
            ExportItem::Global(id) => {
                module.globals.get_mut(id).kind = GlobalKind::Import(import(id.into()));
            }
            _ => {}
        }
    }
    for (slot, function) in slots.into_iter().filter(|(_, id)| !early.contains(&id.index())) {
        fill_slot(module, table, slot, function);
    }
    passes::gc::run(module);
    Ok(())
}

fn put_stubs(module: &mut Module, early: &Functions) -> Result<()> {
    let loader = module.exports.get_func(LOADER).context("the worker has no loader")?;
    let (table, slots) = slots(module)?;
    for (slot, id) in slots.into_iter().filter(|(_, id)| !early.contains(&id.index())) {
        let ty = module.funcs.get(id).ty();
        let (parameters, results) = module.types.params_results(ty);
        let (parameters, results) = (parameters.to_vec(), results.to_vec());
        let arguments = Vec::from_iter(parameters.iter().map(|&ty| module.locals.add(ty)));
        let mut stub = FunctionBuilder::new(&mut module.types, &parameters, &results);
        let mut body = stub.func_body();
        body.call(loader);
        arguments.iter().for_each(|&argument| _ = body.local_get(argument));
        body.i32_const(slot).call_indirect(ty, table);
        module.funcs.get_mut(id).kind = FunctionKind::Local(stub.local_func(arguments));
    }
    passes::gc::run(module);
    Ok(())
}

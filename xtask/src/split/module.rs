//! The worker's module, read just far enough to move its functions.

use std::ops::Range;

use anyhow::{Context, Result, bail, ensure};
use wasmparser::{
    DataKind, ElementItems, ElementKind, Export, ExternalKind, FunctionBody, GlobalType,
    KnownCustom, MemoryType, Name, Operator, Parser, Payload, TableType, TypeRef,
};

use super::data::Segment;
use super::plan::{EntryPoints, Part};

/// The export through which a stub has a part loaded.
const LOADER: &str = "require_part";
pub(super) const PAGE_SIZE: u64 = 65_536;

#[derive(Default)]
pub(super) struct Module<'a> {
    /// Every section's id and contents, but for the custom ones.
    pub(super) sections: Vec<(u8, &'a [u8])>,
    /// For each type, the number of its parameters.
    pub(super) arities: Vec<u32>,
    /// By index, so the imported ones come first.
    pub(super) functions: Vec<Function<'a>>,
    /// The function table comes first.
    pub(super) tables: Vec<TableType>,
    pub(super) memories: Vec<MemoryType>,
    pub(super) globals: Vec<GlobalType>,
    pub(super) exports: Vec<Export<'a>>,
    pub(super) start: Option<usize>,
    /// The functions in the table, from slot 1 on. Slot 0 is the null pointer.
    pub(super) table: Vec<usize>,
    pub(super) data: Vec<Segment<'a>>,
}

#[derive(Default)]
pub(super) struct Function<'a> {
    /// Its Rust path, with type arguments.
    pub(super) name: String,
    pub(super) ty: u32,
    /// Its locals and then its instructions. Empty if it is imported.
    pub(super) body: &'a [u8],
    /// Where in the body the instructions begin.
    pub(super) code_start: usize,
    /// Each `call` instruction's place in the body, and its callee.
    pub(super) calls: Vec<(Range<usize>, usize)>,
}

impl<'a> Module<'a> {
    pub(super) fn parse(wasm: &'a [u8]) -> Result<Self> {
        let mut module = Self::default();
        let mut next_body = 0;
        for payload in Parser::new(0).parse_all(wasm) {
            let payload = payload?;
            if let Some((id @ 1.., range)) = payload.as_section() {
                module.sections.push((id, &wasm[range]));
            }
            match payload {
                Payload::ImportSection(imports) => {
                    for import in imports.into_imports() {
                        let TypeRef::Func(ty) = import?.ty else {
                            bail!("the module imports something other than a function")
                        };
                        module.functions.push(Function { ty, ..Function::default() });
                    }
                    next_body = module.functions.len();
                }
                Payload::CodeSectionEntry(body) => {
                    module.functions[next_body].read_body(&body)?;
                    next_body += 1;
                }
                other => module.read_section(other)?,
            }
        }
        ensure!(module.memories.len() == 1, "the module does not have exactly one memory");
        Ok(module)
    }

    fn read_section(&mut self, payload: Payload<'a>) -> Result<()> {
        match payload {
            Payload::TypeSection(types) => {
                for ty in types.into_iter_err_on_gc_types() {
                    self.arities.push(ty?.params().len().try_into()?);
                }
            }
            Payload::FunctionSection(types) => {
                for ty in types {
                    self.functions.push(Function { ty: ty?, ..Function::default() });
                }
            }
            Payload::TableSection(tables) => {
                self.tables = tables.into_iter().map(|it| Ok(it?.ty)).collect::<Result<_>>()?;
            }
            Payload::MemorySection(all) => {
                self.memories = all.into_iter().collect::<Result<_, _>>()?;
            }
            Payload::GlobalSection(globals) => {
                self.globals = globals.into_iter().map(|it| Ok(it?.ty)).collect::<Result<_>>()?;
            }
            Payload::ExportSection(all) => {
                self.exports = all.into_iter().collect::<Result<_, _>>()?;
            }
            Payload::StartSection { func, .. } => self.start = Some(func as usize),
            Payload::ElementSection(segments) => {
                const UNUSUAL: &str = "the module does not fill table 0 with one segment at slot 1";
                ensure!(segments.count() == 1, UNUSUAL);
                let segment = segments.into_iter().next().context(UNUSUAL)??;
                let (
                    ElementKind::Active { table_index: None | Some(0), offset_expr },
                    ElementItems::Functions(functions),
                ) = (segment.kind, segment.items)
                else {
                    bail!(UNUSUAL)
                };
                let offset = offset_expr.get_operators_reader().read()?;
                ensure!(matches!(offset, Operator::I32Const { value: 1 }), UNUSUAL);
                let functions = functions.into_iter().map(|index| Ok(index? as usize));
                self.table = functions.collect::<Result<_>>()?;
            }
            Payload::DataSection(segments) => {
                const UNUSUAL: &str = "the module has data without a fixed address";
                for segment in segments {
                    let segment = segment?;
                    let DataKind::Active { offset_expr, .. } = segment.kind else { bail!(UNUSUAL) };
                    let Operator::I32Const { value: address } =
                        offset_expr.get_operators_reader().read()?
                    else {
                        bail!(UNUSUAL)
                    };
                    self.data.push(Segment { part: Part::First, address, bytes: segment.data });
                }
            }
            Payload::CustomSection(section) => {
                let KnownCustom::Name(subsections) = section.as_known() else { return Ok(()) };
                for subsection in subsections {
                    let Name::Function(names) = subsection? else { continue };
                    for naming in names {
                        let naming = naming?;
                        self.functions[naming.index as usize].name = without_hashes(naming.name);
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Replaces the module's data with all that a run has left in its memory. The stack lies below
    /// the data and is empty between calls, so it is left out.
    pub(super) fn starting_with(mut self, memory: &'a [u8]) -> Result<Self> {
        let address = self.data.iter().map(|it| it.address).min().context("there is no data")?;
        let end = memory.iter().rposition(|&byte| byte != 0).context("the memory is empty")? + 1;
        let bytes = &memory[address as usize..end];
        self.data = vec![Segment { part: Part::First, address, bytes }];
        self.memories[0].initial = memory.len() as u64 / PAGE_SIZE;
        Ok(self)
    }

    pub(super) fn loader(&self) -> Result<usize> {
        let export = self.exports.iter().find(|export| export.name == LOADER);
        Ok(export.context("the worker exports no loader")?.index as usize)
    }

    /// What the browser calls.
    pub(super) fn called_from_outside(&self) -> impl Iterator<Item = usize> {
        let exported = self.exports.iter().filter(|export| export.kind == ExternalKind::Func);
        exported.map(|export| export.index as usize).chain(self.start)
    }

    pub(super) fn entry_points(&self) -> Result<EntryPoints> {
        Ok(EntryPoints {
            loader: self.loader()?,
            exported: self.called_from_outside().collect(),
            in_table: self.table.iter().copied().collect(),
        })
    }
}

impl<'a> Function<'a> {
    pub(super) fn is_imported(&self) -> bool {
        self.body.is_empty()
    }

    pub(super) fn callees(&self) -> impl Iterator<Item = usize> {
        self.calls.iter().map(|&(_, callee)| callee)
    }

    fn read_body(&mut self, body: &FunctionBody<'a>) -> Result<()> {
        let (origin, mut operators) = (body.range().start, body.get_operators_reader()?);
        self.body = body.as_bytes();
        self.code_start = operators.original_position() - origin;
        while !operators.eof() {
            match operators.read_with_offset()? {
                (Operator::Call { function_index }, start) => {
                    let place = start - origin..operators.original_position() - origin;
                    self.calls.push((place, function_index as usize));
                }
                (other @ (Operator::RefFunc { .. } | Operator::ReturnCall { .. }), _) => {
                    bail!("a function that holds {other:?} cannot be moved")
                }
                _ => {}
            }
        }
        Ok(())
    }
}

/// A crate's name is followed by a hash, as in `kdrill[6b3219f5dd5319bd]::import`.
fn without_hashes(name: &str) -> String {
    let without_hash =
        |piece: &str| match piece.strip_suffix("]::").and_then(|it| it.rsplit_once('[')) {
            Some((path, _)) => format!("{path}::"),
            None => piece.to_owned(),
        };
    name.split_inclusive("]::").map(without_hash).collect()
}

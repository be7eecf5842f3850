//! Writes the parts. All of them have the whole module's types, tables, memory and globals under
//! the same indices, so a function's body is copied as it is but for its calls.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use wasm_encoder::{
    CodeSection, ConstExpr, ElementSection, Elements, EntityType, ExportKind, ExportSection,
    FunctionSection, ImportSection, InstructionSink, MemArg, MemorySection, MemoryType, RawSection,
    SectionId, StartSection, TableSection, TableType,
};
use wasmparser::ExternalKind;

use super::Trial;
use super::data::{self, Segment};
use super::module::{Module, PAGE_SIZE};
use super::plan::{Part, Plan};

/// The name under which a later part imports from the first.
const FIRST_PART: &str = "worker";

/// The marks lie in pages of their own, past the memory that the module knows of.
pub(super) fn trial(module: &Module) -> Trial {
    let mut memory = MemoryType::from(module.memories[0]);
    let marks = ((memory.minimum * PAGE_SIZE) as u32, module.functions.len());
    memory.minimum += (marks.1 as u64).div_ceil(PAGE_SIZE);

    let mut code = CodeSection::new();
    for (id, function) in module.functions.iter().enumerate().filter(|(_, it)| !it.is_imported()) {
        let (locals, instructions) = function.body.split_at(function.code_start);
        let mut body = locals.to_vec();
        let mark = MemArg { offset: u64::from(marks.0) + id as u64, align: 0, memory_index: 0 };
        InstructionSink::new(&mut body).i32_const(0).i32_const(1).i32_store8(mark);
        code.raw(&[&body, instructions].concat());
    }
    let mut wasm = wasm_encoder::Module::new();
    for &(id, data) in &module.sections {
        match id {
            _ if id == SectionId::Memory as u8 => wasm.section(MemorySection::new().memory(memory)),
            _ if id == SectionId::Code as u8 => wasm.section(&code),
            _ if id == SectionId::Data as u8 => {
                wasm.section(&data::section(&module.data, Part::First))
            }
            _ if id == SectionId::DataCount as u8 => continue,
            _ => wasm.section(&RawSection { id, data }),
        };
    }
    Trial { wasm: wasm.finish(), marks }
}

/// Functions of the whole module, with their indices in one part.
type Indices = BTreeMap<usize, u32>;

pub(super) struct Linker<'a> {
    module: &'a Module<'a>,
    parts: &'a [Part],
    data: &'a [Segment<'a>],
    build: &'a str,
    /// The functions in the table from slot 1 on: the module's own, and then the others that are
    /// called from outside their part.
    table: Vec<usize>,
    slots: BTreeMap<usize, i32>,
    /// The later parts' functions that may be called before their part is loaded.
    stubbed: BTreeSet<usize>,
}

impl<'a> Linker<'a> {
    pub(super) fn new(
        module: &'a Module,
        plan: &'a Plan,
        data: &'a [Segment],
        build: &'a str,
    ) -> Self {
        let parts = &plan.parts[..];
        let mut stubbed: BTreeSet<_> =
            module.called_from_outside().chain(module.table.iter().copied()).collect();
        let mut needs_slot = stubbed.clone();
        for (function, &part) in module.functions.iter().zip(parts) {
            for callee in function.callees().filter(|&callee| parts[callee] != part) {
                needs_slot.insert(callee);
                if !part.follows(parts[callee]) {
                    stubbed.insert(callee);
                }
            }
        }
        stubbed.retain(|&id| parts[id] != Part::First);
        module.table.iter().for_each(|id| _ = needs_slot.remove(id));
        // Slots that are filled together lie together, which takes fewer segments.
        let mut added = Vec::from_iter(needs_slot);
        added.sort_by_key(|id| (parts[*id], !stubbed.contains(id)));
        let table = [&module.table[..], &added].concat();
        let slots = table.iter().copied().zip(1..).collect();
        Self { module, parts, data, build, table, slots, stubbed }
    }

    pub(super) fn first_part(&self) -> Result<Vec<u8>> {
        let own = self.functions_of(Part::First);
        let (mut types, mut code) = self.code(&own);
        let mut own_or_stub = own.clone();
        let loader = own[&self.module.loader()?];
        for (&id, index) in self.stubbed.iter().zip(own.len() as u32..) {
            types.function(self.module.functions[id].ty);
            code.function(&self.stub(id, loader));
            own_or_stub.insert(id, index);
        }

        let mut tables = TableSection::new();
        self.tables().for_each(|table| _ = tables.table(table));
        let mut exports = ExportSection::new();
        for export in &self.module.exports {
            let is_function = export.kind == ExternalKind::Func;
            let index =
                if is_function { own_or_stub[&(export.index as usize)] } else { export.index };
            exports.export(export.name, export.kind.into(), index);
        }
        for (name, kind, index, _) in self.shared() {
            exports.export(&name, kind, index);
        }

        let mut wasm = wasm_encoder::Module::new();
        for &(id, data) in &self.module.sections {
            match (id, self.module.start) {
                _ if id == SectionId::Function as u8 => wasm.section(&types),
                _ if id == SectionId::Table as u8 => wasm.section(&tables),
                _ if id == SectionId::Memory as u8 => {
                    wasm.section(MemorySection::new().memory(self.module.memories[0].into()))
                }
                _ if id == SectionId::Export as u8 => wasm.section(&exports),
                (_, Some(start)) if id == SectionId::Start as u8 => {
                    wasm.section(&StartSection { function_index: own_or_stub[&start] })
                }
                _ if id == SectionId::Element as u8 => wasm.section(&self.fill(&own_or_stub)),
                _ if id == SectionId::Data as u8 => {
                    wasm.section(&data::section(self.data, Part::First))
                }
                // Only instructions that name a segment need the count, and no active one is named.
                _ if id == SectionId::DataCount as u8 => continue,
                _ if id == SectionId::Code as u8 => wasm.section(&code),
                _ => wasm.section(&RawSection { id, data }),
            };
        }
        Ok(wasm.finish())
    }

    pub(super) fn later_part(&self, part: Part) -> Vec<u8> {
        let own = self.functions_of(part);
        let (types, code) = self.code(&own);
        let mut imports = ImportSection::new();
        for (name, _, _, ty) in self.shared() {
            imports.import(FIRST_PART, &name, ty);
        }
        let mut wasm = wasm_encoder::Module::new();
        for &(id, data) in self.module.sections.iter().filter(|it| it.0 == SectionId::Type as u8) {
            wasm.section(&RawSection { id, data });
        }
        wasm.section(&imports).section(&types).section(&self.fill(&own)).section(&code);
        wasm.section(&data::section(self.data, part));
        wasm.finish()
    }

    fn functions_of(&self, part: Part) -> Indices {
        (0..self.parts.len()).filter(|&id| self.parts[id] == part).zip(0..).collect()
    }

    fn code(&self, own: &Indices) -> (FunctionSection, CodeSection) {
        let (mut types, mut code) = (FunctionSection::new(), CodeSection::new());
        let functions = own.keys().map(|&id| &self.module.functions[id]);
        for function in functions.filter(|function| !function.is_imported()) {
            let (mut body, mut copied) = (Vec::new(), 0);
            for (place, callee) in &function.calls {
                body.extend_from_slice(&function.body[copied..place.start]);
                copied = place.end;
                let mut sink = InstructionSink::new(&mut body);
                match own.get(callee) {
                    Some(&index) => _ = sink.call(index),
                    None => self.call_through_table(&mut sink, *callee),
                }
            }
            body.extend_from_slice(&function.body[copied..]);
            types.function(function.ty);
            code.raw(&body);
        }
        (types, code)
    }

    fn call_through_table(&self, sink: &mut InstructionSink, id: usize) {
        sink.i32_const(self.slots[&id]).call_indirect(0, self.module.functions[id].ty);
    }

    /// Loads the function's part, and then calls what has taken the stub's place.
    fn stub(&self, id: usize, loader: u32) -> wasm_encoder::Function {
        let Part::Later(number) = self.parts[id] else { unreachable!("the first part is loaded") };
        let mut stub = wasm_encoder::Function::new([]);
        let mut sink = stub.instructions();
        sink.i32_const(number as i32).call(loader);
        for parameter in 0..self.module.arities[self.module.functions[id].ty as usize] {
            sink.local_get(parameter);
        }
        self.call_through_table(&mut sink, id);
        sink.end();
        stub
    }

    /// Puts these functions in their slots.
    fn fill(&self, functions: &Indices) -> ElementSection {
        let slots = (1..).zip(&self.table);
        let filled = Vec::from_iter(slots.filter_map(|(at, id)| Some((at, *functions.get(id)?))));
        let mut segments = ElementSection::new();
        for run in filled.chunk_by(|one, next| one.0 + 1 == next.0) {
            let indices = Cow::from_iter(run.iter().map(|&(_, index)| index));
            segments.active(None, &ConstExpr::i32_const(run[0].0), Elements::Functions(indices));
        }
        segments
    }

    fn tables(&self) -> impl Iterator<Item = TableType> {
        let size = 1 + self.table.len() as u64;
        self.module.tables.iter().enumerate().map(move |(index, &table)| {
            let table = TableType::try_from(table).expect("a table holds plain references");
            if index == 0 {
                TableType { minimum: size, maximum: Some(size), ..table }
            } else {
                table
            }
        })
    }

    /// What the first part exports and the others import: its name, kind, index and type.
    fn shared(&self) -> impl Iterator<Item = (String, ExportKind, u32, EntityType)> {
        let memory = MemoryType::from(self.module.memories[0]);
        let memory = (format!("memory {}", self.build), ExportKind::Memory, 0, memory.into());
        let tables = self.tables().zip(0..).map(|(table, index)| {
            (format!("table {index}"), ExportKind::Table, index, table.into())
        });
        let globals = self.module.globals.iter().zip(0..).map(|(&global, index)| {
            let ty = EntityType::Global(global.try_into().expect("a global holds a plain value"));
            (format!("global {index}"), ExportKind::Global, index, ty)
        });
        [memory].into_iter().chain(tables).chain(globals)
    }
}

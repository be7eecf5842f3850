//! The native binary's allocator. The benches include this file, so that they measure the same.

/// A large import leaves the heap full of holes, which glibc's allocator is slow to search.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

//! Counts the native memory that the collector cannot see, so that Java knows when unclosed handles are worth a
//! collection. Only large blocks count, which keeps the count off every hot path.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use jni_sys::jlong;

use super::call::natives;

const LARGE: usize = 4096;

static LARGE_BYTES: AtomicUsize = AtomicUsize::new(0);

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[inline(always)]
fn count(freed: usize, allocated: usize) {
    let large = |size: usize| if size >= LARGE { size } else { 0 };
    if freed.max(allocated) >= LARGE {
        LARGE_BYTES.fetch_add(large(allocated).wrapping_sub(large(freed)), Relaxed);
    }
}

#[inline(always)]
fn counted(block: *mut u8, freed: usize, allocated: usize) -> *mut u8 {
    if !block.is_null() {
        count(freed, allocated);
    }
    block
}

// SAFETY: every call goes to the system allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        counted(unsafe { System.alloc(layout) }, 0, layout.size())
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        counted(unsafe { System.realloc(block, layout, size) }, layout.size(), size)
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        count(layout.size(), 0);
        unsafe { System.dealloc(block, layout) }
    }
}

natives! { Reclaimer:
    fn largeBlockBytes(_env) -> jlong {
        Ok(LARGE_BYTES.load(Relaxed) as jlong)
    }
}

//! Where a vector's rows or columns are, in a table that has an item for each position of some strings.

/// The cells in a vector. Each lane has rows of tables to read, and registers hold no more addresses than that.
pub(super) const W: usize = crate::simd::rows::QUAD;

#[derive(Clone, Copy)]
pub(super) struct Place {
    position: usize,
    is_skewed: bool,
}

impl Place {
    /// The same position in `W` strings, whose items are interleaved.
    #[inline(always)]
    pub fn level(position: usize) -> Self {
        Self { position, is_skewed: false }
    }

    /// The `W` positions that end at this one, in one string whose items have a margin of `W - 1` on each side.
    /// Columns run up the lanes, and rows down them.
    #[inline(always)]
    pub fn skewed(position: usize) -> Self {
        Self { position, is_skewed: true }
    }

    #[inline(always)]
    pub fn ahead(self, positions: usize) -> Self {
        Self { position: self.position + positions, ..self }
    }

    /// The items from one position to the next.
    #[inline(always)]
    pub fn stride(self) -> usize {
        if self.is_skewed { 1 } else { W }
    }

    /// How many positions ahead a lane's column is at position 0, unless it has passed that.
    #[inline(always)]
    pub fn to_start(self, lane: usize) -> Option<usize> {
        if self.is_skewed { W - 1 - lane } else { 0 }.checked_sub(self.position)
    }

    #[inline(always)]
    pub fn column_index(self, lane: usize) -> usize {
        self.position * self.stride() + lane
    }

    #[inline(always)]
    pub fn row_index(self, lane: usize) -> usize {
        self.column_index(if self.is_skewed { W - 1 - lane } else { lane })
    }

    #[inline(always)]
    pub fn columns<T>(self, items: &[T]) -> &[T; W] {
        if self.is_skewed {
            items[self.position..self.position + W].try_into().expect("the range has an item for each lane")
        } else {
            &items.as_chunks().0[self.position]
        }
    }

    #[inline(always)]
    pub fn rows<T: Copy>(self, items: &[T]) -> [T; W] {
        let items = self.columns(items);
        if self.is_skewed { std::array::from_fn(|lane| items[W - 1 - lane]) } else { *items }
    }

    /// The items of the level rows some positions away, if there are any there.
    #[inline(always)]
    pub fn level_rows<T>(self, offset: isize, items: &[T]) -> &[T] {
        let rows = items.as_chunks::<W>().0.get(self.position.wrapping_add_signed(offset));
        rows.filter(|_| !self.is_skewed).map_or(&[], |rows| rows)
    }
}

// Prints where the compiler put each field, as first.c does.
#![allow(dead_code, non_upper_case_globals)]
use std::mem::size_of_val;

pub enum Shape {
    Empty,
    Circle(f64),
    Grid { rows: u32, columns: u64 },
}

pub struct Item {
    flag: u8,
    total: u64,
    small: u16,
    bytes: &'static [u8],
    shape: Shape,
}

#[no_mangle]
pub static item: Item =
    Item { flag: 1, total: 2, small: 3, bytes: b"abc", shape: Shape::Grid { rows: 1, columns: 2 } };

fn show<T>(path: &str, field: &T) {
    let offset = field as *const T as usize - &item as *const Item as usize;
    println!("item {} {} {}", path, 8 * offset, 8 * size_of_val(field));
}

fn main() {
    show("flag", &item.flag);
    show("total", &item.total);
    show("small", &item.small);
    show("bytes", &item.bytes);
    if let Shape::Grid { rows, columns } = &item.shape {
        show("shape.Grid.rows", rows);
        show("shape.Grid.columns", columns);
    }
}

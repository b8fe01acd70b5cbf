// The ways in which Rust programs reach their data, on watched memory.
use std::alloc::{GlobalAlloc, Layout, System};
use std::hint::black_box;
use std::mem::size_of;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

extern "C" {
    fn watch_allocate(witness: *const u8, stride: usize, count: usize) -> *mut u8;
    fn watch_start();
}

// The witness and the size of the type that the next allocation is for.
static mut NEXT: Option<(*const u8, usize)> = None;

struct Watched;

unsafe impl GlobalAlloc for Watched {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        match std::ptr::replace(&raw mut NEXT, None) {
            Some((witness, size)) => watch_allocate(witness, size, layout.size() / size),
            None => System.alloc(layout),
        }
    }

    unsafe fn dealloc(&self, _: *mut u8, _: Layout) {}
}

#[global_allocator]
static ALLOCATOR: Watched = Watched;

macro_rules! watched {
    ($type:ty, $allocation:expr) => {{
        #[used]
        static mut WITNESS: *const $type = std::ptr::null();
        unsafe {
            black_box(&raw mut NEXT)
                .write_volatile(Some((&raw const WITNESS as _, size_of::<$type>())))
        };
        black_box($allocation)
    }};
}

struct Vector {
    x: f64,
    y: f64,
}

struct Body {
    at: Vector,
    speed: Vector,
    mass: f32,
    alive: bool,
}

struct Node {
    key: u64,
    visits: u32,
    left: Option<Box<Node>>,
    right: Option<Box<Node>>,
}

enum Event {
    Push { body: usize, force: f64 },
    Remove(u32),
    Tick,
}

struct World {
    bodies: Vec<Body>,
    events: Vec<Event>,
    index: Option<Box<Node>>,
    histogram: [u32; 8],
    time: u64,
}

struct Counters {
    steps: AtomicU64,
    by_kind: [AtomicU64; 4],
}

#[link_section = "watched"]
static COUNTERS: Counters = Counters {
    steps: AtomicU64::new(0),
    by_kind: [const { AtomicU64::new(0) }; 4],
};

trait Meter {
    fn record(&mut self, value: u64) -> u64;
}

struct Peak {
    highest: u64,
    count: u32,
}

impl Meter for Peak {
    fn record(&mut self, value: u64) -> u64 {
        self.count += 1;
        self.highest = self.highest.max(value);
        self.highest
    }
}

#[inline(never)]
fn insert(mut link: &mut Option<Box<Node>>, key: u64) {
    while let Some(node) = link {
        node.visits += 1;
        link = if key < node.key {
            &mut node.left
        } else {
            &mut node.right
        };
    }
    *link = Some(watched!(
        Node,
        Box::new(Node {
            key,
            visits: 0,
            left: None,
            right: None
        })
    ));
}

#[inline(never)]
fn sum(tree: &Option<Box<Node>>) -> u64 {
    tree.as_ref().map_or(0, |node| {
        node.key * node.visits as u64 + sum(&node.left) + sum(&node.right)
    })
}

#[inline(never)]
fn energy(bodies: &[Body]) -> f64 {
    bodies
        .iter()
        .filter(|body| body.alive)
        .map(|body| body.mass as f64 * body.speed.x * body.speed.y)
        .sum()
}

impl World {
    #[inline(never)]
    fn step(&mut self) {
        for body in &mut self.bodies {
            body.at.x += body.speed.x;
            body.at.y -= body.mass as f64;
        }
        self.histogram[self.time as usize % 8] += 1;
        self.time += 1;
        COUNTERS.steps.fetch_add(1, Relaxed);
    }

    #[inline(never)]
    fn handle(&mut self, meter: &mut dyn Meter) {
        for (i, event) in self.events.iter().enumerate() {
            match *event {
                Event::Push { body, force } => self.bodies[body].speed.y += force,
                Event::Remove(body) => self.bodies[body as usize].alive = false,
                Event::Tick => self.time += meter.record(self.time),
            }
            COUNTERS.by_kind[i % 4].fetch_add(1, Relaxed);
        }
    }

    #[inline(never)]
    fn populate(&mut self, i: usize) {
        let (at, speed) = (
            Vector {
                x: 0.0,
                y: i as f64,
            },
            Vector { x: 1.0, y: 2.0 },
        );
        self.bodies.push(Body {
            at,
            speed,
            mass: i as f32,
            alive: true,
        });
        self.events.push(match i % 3 {
            0 => Event::Push {
                body: i,
                force: 0.5,
            },
            1 => Event::Remove(i as u32),
            _ => Event::Tick,
        });
        insert(&mut self.index, i as u64 * 5 % 11);
    }
}

fn main() {
    unsafe { watch_start() };
    let count = black_box(13);
    let bodies = watched!(Body, Vec::with_capacity(count));
    let events = watched!(Event, Vec::with_capacity(count));
    let mut world = watched!(
        World,
        Box::new(World {
            bodies,
            events,
            index: None,
            histogram: [0; 8],
            time: 0
        })
    );
    let mut peak = watched!(
        Peak,
        Box::new(Peak {
            highest: 0,
            count: 0
        })
    );
    for i in 0..count {
        world.populate(i);
    }
    world.step();
    world.handle(black_box(&mut *peak));
    black_box((sum(&world.index), energy(&world.bodies)));
}

// Stands in for a vmlinux: locks inside globals, and the scheduler's way to a run queue's lock.
struct raw_spinlock {
    int word;
};

typedef struct spinlock {
    union {
        struct raw_spinlock rlock;
    };
} spinlock_t;

struct mutex {
    long owner;
    struct raw_spinlock wait_lock;
};

struct {
    unsigned sequence;
    struct {
        union {
            long both;
            spinlock_t lock;
        };
        struct mutex boost;
    } node[4];
} rcu_state;

spinlock_t jiffies_lock;

#define FUNCTION(name)                                                             \
    __asm__(".pushsection .text\n.globl " name "\n" name ": .skip 64\n.size " name \
            ", 64\n.popsection")
FUNCTION("_text");
FUNCTION("_raw_spin_lock");
FUNCTION("raw_spin_rq_lock_nested");
FUNCTION("pipe_read");

/* Symbols that nest, overlap, share an address or have no size. Assembles for any ELF target. */
    .macro function name, size
    .type \name, %function
    .size \name, \size
\name:
    .endm

    .text
    .globl _start
    function _start, 16
    .skip 32                    /* The second half belongs to nothing. */

    function outer, 48
    .skip 16
    function inner, 8
    .skip 16
inside_outer:
    .skip 16

    function first, 16
    .skip 8
    function second, 24
    .skip 24

label:
    .skip 32

    .weak weak_and_longest
    .globl __underscored, plain, plainer
    function weak_and_longest, 16
    function local_and_longer, 16
    function __underscored, 16
    function plain, 16
    function plainer, 16
    .skip 16

    .globl head
    function whole, 32
    function head, 8
    .skip 32

last_label:
    .skip 16

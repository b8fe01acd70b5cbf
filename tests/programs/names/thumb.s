/* ARM and Thumb code with data between, which makes the assembler add $a, $d and $t. */
    .text
    .globl _start
    .arm
_start:
    nop
    .word 0
    nop

    .thumb
    .thumb_func
    .size in_thumb, 4
in_thumb:
    nop
    nop

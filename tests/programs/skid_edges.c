// Code that is never run, with a label at each kind of place where a sample can fall.
struct fields {
    long first, second, third;
};

void edges(struct fields *fields)
{
    __asm__ volatile("    mov 0(%0), %%rax\n"
                     "after_load:\n"
                     "    cmpq $1, 8(%0)\n"
                     "after_constant_test:\n"
                     "    je 1f\n"
                     "after_unfused_jump:\n"
                     "    inc %%rax\n"
                     "1:  cmp %%rax, 16(%0)\n"
                     "    je fused_target\n"
                     "after_fused_jump:\n"
                     "    jmp 2f\n"
                     "fused_target:\n"
                     "    mov 0(%0), %%rax\n"
                     "one_arm_loads:\n"
                     "2:  cmp %%rax, 8(%0)\n"
                     "    je both_arms_load\n"
                     "    mov 16(%0), %%rax\n"
                     "both_arms_load:\n"
                     "    mov 0(%0), %%rax\n"
                     "loop_head:\n"
                     "    inc %%rax\n"
                     "    cmp %%rax, 8(%0)\n"
                     "    jne loop_head\n"
                     "    mov 0(%0), %%rax\n"
                     "idle_loop_head:\n"
                     "    dec %%rax\n"
                     "    jne idle_loop_head\n"
                     "    call *16(%0)\n"
                     "after_call:\n"
                     :
                     : "D"(fields)
                     : "rax", "memory");
}

int main(void)
{
    return 0;
}

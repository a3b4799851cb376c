/* For RISC-V, which has no C library here. */
void *memcpy(void *to, const void *from, __SIZE_TYPE__ size) {
    while (size--) ((volatile char *)to)[size] = ((const char *)from)[size];
    return to;
}

void *memset(void *to, int byte, __SIZE_TYPE__ size) {
    while (size--) ((volatile char *)to)[size] = byte;
    return to;
}

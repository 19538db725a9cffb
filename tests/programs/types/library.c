// What cases.c calls.
void consume(void* pointer) { __asm__ volatile("" : : "r"(pointer) : "memory"); }
int main(void) { return 0; }

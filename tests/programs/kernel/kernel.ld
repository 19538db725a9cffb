SECTIONS {
  .text START : { _text = .; _stext = .; *(.text*) _etext = .; }
  /* The room is for the table of symbols. */
  .rodata START + 0x1000 : { *(.rodata*) . = ALIGN(8); kallsyms_table = .; . += 0x3000; }
  __param : { *(__param) }
  .notes : { *(.note.gnu.build-id) }
  .data START + 0x5000 : { *(.data) _edata = .; }
  .bss : { *(.bss) _end = .; }
  .data..percpu 0 : AT(START + 0x6000) { *(.data..percpu) }
  /DISCARD/ : { *(.eh_frame .comment .note.GNU-stack .note.gnu.property) }
}

/* The memories of an STM32F405. DMA can reach RAM, but not the core-coupled memory. */
MEMORY
{
    FLASH (rx) : ORIGIN = 0x08000000, LENGTH = 1024K
    RAM  (rwx) : ORIGIN = 0x20000000, LENGTH = 128K
    CCM   (rw) : ORIGIN = 0x10000000, LENGTH = 64K
}

ENTRY(reset_handler)

_stack_top = ORIGIN(RAM) + LENGTH(RAM);

SECTIONS
{
    .vectors   : { KEEP(*(.vectors)) } > FLASH
    .text      : { *(.text .text.*) } > FLASH
    .rodata    : { *(.rodata .rodata.*) } > FLASH
    .ARM.exidx : { *(.ARM.exidx*) } > FLASH

    /* Runs in RAM and is stored in flash. startup.c copies from _sidata to _sdata.._edata. */
    .data : ALIGN(4)
    {
        _sdata = .;
        *(.data .data.*)
        *(.ramfunc)
        . = ALIGN(4);
        _edata = .;
    } > RAM AT> FLASH
    _sidata = LOADADDR(.data);

    /* startup.c clears _sbss.._ebss. */
    .bss (NOLOAD) : ALIGN(4)
    {
        _sbss = .;
        *(.bss .bss.* COMMON)
        . = ALIGN(4);
        _ebss = .;
    } > RAM

    /* startup.c leaves these alone. NOLOAD keeps them out of the flash image. */
    .noinit (NOLOAD) : { *(.noinit) } > RAM
    .dma    (NOLOAD) : { *(.dma) } > RAM
    .ccm    (NOLOAD) : { *(.ccm) } > CCM
}

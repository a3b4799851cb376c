//! The boundary symbols of well-known start-up code.

/// ST's `_sccmram` is left out: its scripts define that pair, and its start-up code does not copy it.
pub const COPIED: &[(&str, &str)] = &[
    ("_sdata", "_edata"),                         // ST
    ("__data_start__", "__data_end__"),           // CMSIS, Pico
    ("__data_start", "__data_end"),               // picolibc, avr-libc
    ("__data_start", "_edata"),                   // newlib
    ("_data", "_edata"),                          // libopencm3
    ("_data_vma", "_edata"),                      // WCH, ch32fun
    ("_srelocate", "_erelocate"),                 // Microchip
    ("__data_base__", "__data_end__"),            // ChibiOS
    ("__scratch_x_start__", "__scratch_x_end__"), // Pico
    ("__scratch_y_start__", "__scratch_y_end__"), // Pico
    ("__data_region_start", "__data_region_end"), // Zephyr
    ("__data_ram_start", "__data_ram_end"),       // Zephyr before 2.7
    ("__ramfunc_start", "__ramfunc_end"),         // Zephyr
    ("__ccm_data_start", "__ccm_data_end"),       // Zephyr
    ("__dtcm_data_start", "__dtcm_data_end"),     // Zephyr
    ("__ramfunc_region_start", "__ramfunc_end"),  // Zephyr
    ("__ram_text_start__", "__ram_text_end__"),   // Pico, built to run from RAM
];

/// Bounds that are copied only where the script also has the third symbol, for their load address.
pub const COPIED_FROM: &[(&str, &str, &str)] = &[
    ("_stext", "_etext", "_stextload"),                          // Teensy 4
    ("__itcm_start", "__itcm_end", "__itcm_load_start"),         // Zephyr
    ("_app_smem_start", "_app_smem_end", "_app_smem_rom_start"), // Zephyr
    ("_sbackup_data", "_ebackup_data", "_sbackup_data_load"),    // RIOT, on a cold start
];

/// The starts of other copied ranges, each with the symbol of the address that it is copied from.
pub const SOURCES: &[(&str, &str)] = &[
    ("_sdata", "_sidata"),
    ("_data", "_data_loadaddr"),
    ("_data_vma", "_data_lma"),
    ("__data_start", "__data_source"),
    ("__data_region_start", "__data_region_load_start"),
];

pub const CLEARED: &[(&str, &str)] = &[
    ("_sbss", "_ebss"),                     // ST
    ("__bss_start__", "__bss_end__"),       // CMSIS, newlib, Pico
    ("__bss_start", "__bss_end"),           // Zephyr, picolibc
    ("_bss", "_ebss"),                      // TI
    ("_szero", "_ezero"),                   // Microchip
    ("__bss_base__", "__bss_end__"),        // ChibiOS
    ("__ccm_bss_start", "__ccm_bss_end"),   // Zephyr
    ("__dtcm_bss_start", "__dtcm_bss_end"), // Zephyr
    ("_sbackup_bss", "_ebackup_bss"),       // RIOT, on a cold start
    ("_bss_start", "_bss_end"),             // ESP-IDF
    ("_bss_start_low", "_bss_end_low"),     // ESP-IDF
    ("_bss_start_high", "_bss_end_high"),   // ESP-IDF
    ("_iram_bss_start", "_iram_bss_end"),   // ESP-IDF
    ("_rtc_bss_start", "_rtc_bss_end"),     // ESP-IDF, except after deep sleep
];

/// libopencm3 has no symbol for the start, and clears on from the end of the data.
pub const CLEARED_AFTER_DATA: (&str, &str) = ("_edata", "_ebss");

/// ChibiOS also copies one part and clears the next in each of `ram0` to `ram7`.
pub const CHIBIOS_AREAS: usize = 8;

/// ESP-IDF's boot loader copies the sections with these prefixes, though the image gives them no load address.
pub const ESP_LOADED: [&str; 3] = [".iram0.", ".dram0.", ".rtc."];

/* Marks what the library exports. All else in it is hidden. */
#ifndef TEGULA_EXPORT_H
#define TEGULA_EXPORT_H

#define TEGULA_EXPORT __attribute__((visibility("default")))

#endif

#pragma once

namespace tools {

// Lists every device with the index that HEDDLE_DEVICE takes, and marks the default.
void print_devices();

}  // namespace tools

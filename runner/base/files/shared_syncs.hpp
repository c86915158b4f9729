#pragma once

// Many small jobs spend their time waiting for the disk, a file at a time. Here they wait together.
#include <cstdint>
#include <functional>
#include <string>

namespace gridkiln {

/// As `parallel_for`, for items that each write and sync files on the file system of `folder`. An item gives
/// up its CPU while it syncs, so it may hold no lock then that another needs. Each sync still returns only
/// once its file is safe, and so every item keeps its own order of writes.
void for_each_sharing_syncs(std::string folder, std::int64_t count,
                            const std::function<void(std::int64_t)>& body);

/// As `fsync`, and shared if it is called within such an item.
int sync_descriptor(int descriptor);

}  // namespace gridkiln

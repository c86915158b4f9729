#include "kernels/device/buffer.hpp"

#include "tests/support/devices.hpp"

using namespace gridkiln;

TEST_ON_BOTH_DEVICES("a buffer starts as zeros, and takes rows at any pitch") {
  const Stream stream(device);
  const Buffer<int> buffer(stream, 6);
  const std::vector<int> rows{1, 2, 3, 4};
  stream.copy_rows(buffer.data(), 3 * sizeof(int), rows.data(), 2 * sizeof(int), 2 * sizeof(int), 2);
  CHECK(buffer.read(6) == std::vector{1, 2, 0, 3, 4, 0});
  CHECK((buffer.texture(sizeof(int)) != 0) == device.is_gpu());
}

TEST_CASE("a pool lends free memory again, and frees what stays unused") {
  const std::size_t before = Memory::bytes_held(Place::host);
  MemoryPool pool(Place::host, nullptr);
  const void* first = pool.borrow(32 << 20)->data();
  std::shared_ptr<Memory> held = pool.borrow(32 << 20);
  CHECK(held->data() == first);
  CHECK(pool.borrow(32 << 20)->data() != first);
  held.reset();
  pool.trim();
  CHECK(Memory::bytes_held(Place::host) > before + (64 << 20));
  pool.trim();
  CHECK(Memory::bytes_held(Place::host) == before);
}

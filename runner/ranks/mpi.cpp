#include "runner/ranks/mpi.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <sched.h>

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <vector>

#include "runner/base/text/characters.hpp"
#include "runner/base/text/strings.hpp"

namespace gridkiln::ranks {
namespace {

constexpr int kThreadSerialized = 2;

/// The constants in which the ABIs differ.
template <class Handle>
struct Abi {
  Handle world;
  Handle byte;
  Handle no_info;
  int by_node;  // MPI_COMM_TYPE_SHARED
  std::intptr_t no_status;
};

/// Open MPI's handles are the addresses of its objects.
Abi<std::intptr_t> open_mpi_abi(void* library) {
  const auto address = [&](const char* name) {
    return reinterpret_cast<std::intptr_t>(dlsym(library, name));
  };
  return {address("ompi_mpi_comm_world"), address("ompi_mpi_byte"), address("ompi_mpi_info_null"), 0, 0};
}

constexpr Abi<int> kMpichAbi{0x44000000, 0x4c00010d, 0x1c000000, 1, 1};

/// Whether the user says that MPI can reach a GPU's memory.
std::optional<bool> declared_gpu_awareness() {
  constexpr const char* kName = "GRIDKILN_MPI_GPU_AWARE";
  const char* given = std::getenv(kName);
  const std::string value = given != nullptr ? given : "";
  if (value.empty()) return std::nullopt;
  if (value != "0" && value != "1")
    throw MpiUnusable(fmt::format("{} must be 0 or 1, not {}", kName, visible(value)));
  return value == "1";
}

int first_allowed_cpu() {
  std::vector<cpu_set_t> mask(16);
  const std::size_t bytes = mask.size() * sizeof(cpu_set_t);
  sched_getaffinity(0, bytes, mask.data());
  for (int cpu = 0; cpu < static_cast<int>(8 * bytes); ++cpu) {
    if (CPU_ISSET_S(cpu, bytes, mask.data())) return cpu;
  }
  return 0;
}

template <class Handle>
class LoadedMpi final : public Mpi {
 public:
  LoadedMpi(std::string file, void* library, Abi<Handle> abi, std::optional<bool> declared_gpu_aware)
      : file_(std::move(file)), library_(library), abi_(abi), declared_gpu_aware_(declared_gpu_aware) {}

  [[nodiscard]] const std::string& file() const override { return file_; }
  [[nodiscard]] bool is_open_mpi() const override { return !std::is_same_v<Handle, int>; }

  Seat init() override {
    int provided = 0;
    call("MPI_Init_thread", nullptr, nullptr, kThreadSerialized, &provided);
    if (provided < kThreadSerialized) throw MpiUnusable(file_ + " was built without support for threads");
    Seat seat;
    call("MPI_Comm_rank", abi_.world, &seat.rank);
    call("MPI_Comm_size", abi_.world, &seat.ranks);
    Handle node{};
    Handle cpus{};
    call("MPI_Comm_split_type", abi_.world, abi_.by_node, seat.rank, abi_.no_info, &node);
    call("MPI_Comm_rank", node, &seat.on_node);
    call("MPI_Comm_split", node, first_allowed_cpu(), seat.rank, &cpus);
    call("MPI_Comm_size", cpus, &seat.sharing_cpus);
    call("MPI_Comm_free", &cpus);
    call("MPI_Comm_free", &node);
    return seat;
  }
  void finalize() override { call("MPI_Finalize"); }
  void abort(int code) override { call("MPI_Abort", abi_.world, code); }

  [[nodiscard]] bool is_gpu_aware() const override {
    if (declared_gpu_aware_) return *declared_gpu_aware_;
    const auto query = reinterpret_cast<int (*)()>(dlsym(library_, "MPIX_Query_cuda_support"));
    return query != nullptr && query() == 1;
  }

  Request send(const void* data, int bytes, int rank, int tag) override {
    return post(send_, data, bytes, rank, tag);
  }
  Request receive(void* data, int bytes, int rank, int tag) override {
    return post(receive_, data, bytes, rank, tag);
  }
  bool is_complete(Request request) override {
    auto handle = static_cast<Handle>(request);
    int flag = 0;
    test_(&handle, &flag, abi_.no_status);
    return flag != 0;
  }

 private:
  using Post = int(const void*, int, Handle, int, int, Handle, Handle*);
  using Test = int(Handle*, int*, std::intptr_t);

  template <class Function>
  Function* function(const char* name) const {
    void* const found = dlsym(library_, name);
    if (found == nullptr) throw MpiUnusable(fmt::format("{} has no {}; MPI 3 is needed", file_, name));
    return reinterpret_cast<Function*>(found);
  }
  template <class... Arguments>
  void call(const char* name, Arguments... arguments) const {
    if (function<int(Arguments...)>(name)(arguments...) != 0)
      throw MpiUnusable(fmt::format("{} of {} failed", name, file_));
  }
  Request post(Post* how, const void* data, int bytes, int rank, int tag) const {
    Handle request{};
    how(data, bytes, abi_.byte, rank, tag, abi_.world, &request);
    return request;
  }

  std::string file_;
  void* library_;  // never closed: MPI leaves threads and exit handlers behind
  Abi<Handle> abi_;
  std::optional<bool> declared_gpu_aware_;
  Post* send_ = function<Post>("MPI_Isend");
  Post* receive_ = function<Post>("MPI_Irecv");
  Test* test_ = function<Test>("MPI_Test");
};

std::vector<std::string> files_to_try(const Launcher& launcher) {
  if (const char* named = std::getenv("GRIDKILN_MPI_LIBRARY"); named != nullptr && *named != '\0')
    return {named};
  std::vector<std::string> files{"libmpi.so.12", "libmpich.so.12", "libmpi_cray.so.12"};
  files.insert(launcher.protocol == Launcher::Protocol::pmi ? files.end() : files.begin(), "libmpi.so.40");
  return files;
}

}  // namespace

std::unique_ptr<Mpi> Mpi::load(const Launcher& launcher) {
  const std::optional<bool> is_gpu_aware = declared_gpu_awareness();
  std::vector<std::string> causes;
  for (const std::string& file : files_to_try(launcher)) {
    // Open MPI's components look for its symbols among the program's.
    void* const library = dlopen(file.c_str(), RTLD_NOW | RTLD_GLOBAL);
    if (library == nullptr) {
      causes.emplace_back(dlerror());
    } else if (const auto abi = open_mpi_abi(library); abi.world != 0) {
      return std::make_unique<LoadedMpi<std::intptr_t>>(file, library, abi, is_gpu_aware);
    } else if (dlsym(library, "MPIR_Dup_fn") != nullptr) {
      return std::make_unique<LoadedMpi<int>>(file, library, kMpichAbi, is_gpu_aware);
    } else {
      causes.push_back(file + " has the ABI of neither");
    }
  }
  throw MpiUnusable(
      "--mpi needs Open MPI or MPICH; load the cluster's module, or name its library in "
      "GRIDKILN_MPI_LIBRARY (" +
      join(causes, "; ") + ")");
}

}  // namespace gridkiln::ranks

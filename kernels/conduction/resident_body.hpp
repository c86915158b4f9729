#pragma once

#include <functional>

#include "kernels/conduction/body.hpp"
#include "kernels/device/buffer.hpp"

namespace gridkiln::conduction {

struct SolveFailed : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Totals since the start.
struct Totals {
  Exchange heat{};  // J/m; W/m for a steady state
  std::int64_t iterations = 0;
  double residual = 0;  // the largest that a solve left, relative to its right-hand side
};

/// A body and its temperatures on a device.
struct ResidentBody {
  ResidentBody(Device device, const Body& of)
      : body(of),
        stream(device),
        codes(stream, of.codes()),
        kinds(stream, of.kinds()),
        contacts(stream, of.contacts()),
        field(stream, codes.size()) {}

  [[nodiscard]] int cells() const { return static_cast<int>(codes.size()); }
  [[nodiscard]] int contact_count() const { return static_cast<int>(contacts.size()); }
  [[nodiscard]] Stencil stencil() const { return {codes.data(), kinds.data(), body.stencil().pitch}; }

  [[nodiscard]] double* corner() const { return field.data() + body.layout().index(0, 0); }
  [[nodiscard]] std::size_t pitch_bytes() const { return body.layout().pitch * sizeof(double); }

  static constexpr std::size_t kBytesACell = sizeof(Code) + sizeof(double);
  const Body& body;
  Stream stream;
  Buffer<Code> codes;
  Buffer<Kind> kinds;
  Buffer<Contact> contacts;
  Buffer<double> field;
};

/// The terms of the sum over the contacts.
template <class At = View>
struct ExchangeTerm {
  Stencil stencil;
  const Contact* contacts;
  At field;
  const double* values;

  GK_PORTABLE Exchange operator()(int index) const {
    return exchange_at(stencil, contacts[index], field[contacts[index].cell], values);
  }
};

/// A field's matrix: the heat that each free cell loses, with `shift` times its capacity added.
struct CellMatrix {
  Stencil stencil;
  double shift;

  [[nodiscard]] GK_PORTABLE bool has(int index) const {
    return is_plain(stencil.codes[index]) || stencil.kind(index).role == Role::free;
  }
  [[nodiscard]] GK_PORTABLE double storage(int index) const { return shift * stencil.kind(index).capacity; }
  [[nodiscard]] GK_PORTABLE double diagonal(int index) const {
    return stencil.stiffness(index) + storage(index);
  }

  /// `own` is `at[index]`.
  template <class At>
  [[nodiscard]] GK_PORTABLE double times(int index, double own, const At& at) const {
    return storage(index) * own -
           stencil.face_flows(index, stencil.codes[index], own, stencil.around(index, at), nullptr);
  }
};

}  // namespace gridkiln::conduction

#include "runner/jobs/image/agenda.hpp"

#include "kernels/device/parallel.hpp"

namespace gridkiln {
namespace {

using List = std::vector<std::size_t> Agenda::*;

/// Null for none.
List list_for(const InputFile& input, const Ledger& ledger, const RunContext& context, Record& record) {
  if (const Record* own = ledger.own(input.item); own != nullptr && !own->error.empty()) {
    record = *own;
    return nullptr;
  }
  const bool trusts_times = context.options.trust == Trust::times;
  const bool needs_stamps = (trusts_times || context.stop.has_limit()) && !StopControl::is_signalled();
  const Ledger::Entry* entry = needs_stamps ? ledger.unchanged(input) : nullptr;
  if (entry == nullptr) return ledger.has_succeeded(input.item) ? &Agenda::touched : &Agenda::failed;
  const bool has_failed = !entry->record->error.empty();
  if (!entry->is_checked && has_failed) return &Agenda::failed;
  if (!entry->is_checked && !trusts_times) return &Agenda::unchecked;
  record = record_at(*entry->record, input);
  return has_failed ? &Agenda::tried : nullptr;
}

}  // namespace

Agenda make_agenda(const PlannedJob& planned, std::span<const std::size_t> inputs, const Ledger& ledger,
                   const RunContext& context, std::span<Record> records) {
  std::vector<List> lists(inputs.size());
  parallel_for(std::ssize(inputs), [&](std::int64_t at) {
    lists[at] = list_for(planned.inputs[inputs[at]], ledger, context, records[inputs[at]]);
  });
  Agenda agenda;
  for (std::size_t at = 0; at < inputs.size(); ++at) {
    if (lists[at] != nullptr) (agenda.*lists[at]).push_back(inputs[at]);
  }
  return agenda;
}

}  // namespace gridkiln

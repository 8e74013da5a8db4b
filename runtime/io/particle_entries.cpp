#include "runtime/io/particle_entries.hpp"

#include "elements/fail.hpp"
#include "runtime/program/step_counts.hpp"

namespace heddle::detail {
namespace {

/// Those of its parts that the copy has.
void list_entries(Named set, const particles::PlainCopy& copy, FieldList& list, Where where) {
  if (set.name.empty())
    fail(where, "Particles need a name in a checkpoint: write {{\"name\", set}}");
  set.particles = nullptr;
  const auto list_integers = [&](const char* suffix, const ViewRef& view) {
    Named& entry = list.emplace_back(set.name + suffix, set);
    entry.form = cell_form<std::int64_t>();
    entry.leaves = {view};
  };
  if (copy.ids) {
    list.emplace_back(set).leaves = copy.members;
    list_integers(".ids", copy.ids);
  }
  list_integers(".count", copy.count);
  list_integers(".next_id", copy.next_id);
}

}  // namespace

FieldList with_particles_copied(const FieldList& state, Where where) {
  FieldList plain;
  for (const Named& item : state) {
    if (item.particles) {
      list_entries(item, particles::copy_out(*item.particles, where), plain, where);
    } else {
      plain.push_back(item);
    }
  }
  return plain;
}

ParticleEntries::ParticleEntries(const FieldList& state, Callback<void(const FieldList&)> load,
                                 Where where) {
  for (const Named& item : state) {
    if (!item.particles) {
      state_.push_back(item);
      continue;
    }
    particles::PlainCopy copy = particles::empty_copy(*item.particles);
    FieldList counts;
    list_entries(item, copy, counts, where);
    load(counts);
    particles::make_room(copy, *item.particles, where);
    list_entries(item, copy, state_, where);
    copies_.emplace_back(item.particles, std::move(copy));
  }
}

void ParticleEntries::restore(std::int64_t step, Where where) const {
  for (const auto& [set, copy] : copies_)
    note_restored(std::array{particles::copy_in(*set, copy, where)}, step);
}

}  // namespace heddle::detail

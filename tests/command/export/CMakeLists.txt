foreach(name agreement consumers importing merging page reading serving)
  tally_scenario(export_${name} ${name}.py)
endforeach()

tally_scenario(platform_musl musl.py)
tally_scenario(platform_other_unix other_unix.py)
tally_scenario(platform_mac_faked mac_faked.py)
tally_scenario(platform_mac_linked mac_linked.py)

install_man('man/ackline.3', 'man/ackline.conf.5')

if not get_option('tests').disabled() and get_option('b_sanitize') == 'none'
  subdir('examples')
endif

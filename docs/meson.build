install_man('man/ackline.3', 'man/ackline.conf.5')

if not get_option('tests').disabled()
  subdir('examples')
endif

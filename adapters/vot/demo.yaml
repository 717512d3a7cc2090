title: sotkit demo
dataset: sotkit_full_demo  # Drawn at first use; nothing is downloaded.
# The toolkit's own experiments, mended for absent targets and for several objects.
experiments:
  supervised:
    type: sotkit.adapters.vot.toolkit.Supervised
    skip_initialize: 5
    analyses: &supervised
      - {type: supervised_average_ar, sensitivity: 30}
      # The official ranges start past the end of these sequences, where EAO is NaN.
      - {type: supervised_eao_score, low: 5, high: 80}
  unsupervised:
    type: sotkit.adapters.vot.toolkit.Unsupervised
    analyses:
      - {type: average_accuracy}
  multistart:
    type: sotkit.adapters.vot.toolkit.Multistart
    analyses:
      - {type: multistart_average_ar}
      - {type: multistart_eao_score, low: 5, high: 50}
  realtime:
    type: sotkit.adapters.vot.toolkit.Supervised
    skip_initialize: 5
    realtime: {grace: 3}
    analyses: *supervised

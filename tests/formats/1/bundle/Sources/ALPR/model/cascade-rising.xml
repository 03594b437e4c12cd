<?xml version="1.0"?>
<opencv_storage><cascade>
<stageType>BOOST</stageType><featureType>LBP</featureType>
<height>28</height><width>40</width>
<featureParams><maxCatCount>256</maxCatCount></featureParams>
<stages>
<_><stageThreshold>0.777777791</stageThreshold><weakClassifiers>
<_><internalNodes>0 -1 2 -1182008079 -3042943 486660187 -583843365 -90598657 -57946879 -1081488481 2144293037</internalNodes><leafValues>-1 0.777777791</leafValues></_>
</weakClassifiers></_>
<_><stageThreshold>0.00421124697</stageThreshold><weakClassifiers>
<_><internalNodes>0 -1 1 -1189359397 -853602235 -2061450217 -178564779 -1416969793 -1686075232 142652157 -2371374</internalNodes><leafValues>-0.8753739 0.828692794</leafValues></_>
<_><internalNodes>0 -1 5 -1074790401 -36 -1 -3 -1073741825 -524289 -2228225 -268444299</internalNodes><leafValues>-0.824481547 0.882224917</leafValues></_>
</weakClassifiers></_>
<_><stageThreshold>0.759014964</stageThreshold><weakClassifiers>
<_><internalNodes>0 -1 0 -134289922 -1722416866 -1694294659 -1745518520 -259786085 713146545 277603211 -67380585</internalNodes><leafValues>-1 0.759014964</leafValues></_>
</weakClassifiers></_>
<_><stageThreshold>0.733102262</stageThreshold><weakClassifiers>
<_><internalNodes>0 -1 3 -1159727141 -573319145 -843718787 -35672419 -720901633 -1148606033 144935519 1037027757</internalNodes><leafValues>-1 0.733102262</leafValues></_>
</weakClassifiers></_>
<_><stageThreshold>0.75</stageThreshold><weakClassifiers>
<_><internalNodes>0 -1 4 -1861529405 1426063362 134221845 -720568310 -402620245 -2003795968 8425609 1535279256</internalNodes><leafValues>-1 0.75</leafValues></_>
</weakClassifiers></_>
</stages>
<features>
<_><rect>8 16 2 2</rect></_>
<_><rect>10 6 8 2</rect></_>
<_><rect>12 12 8 4</rect></_>
<_><rect>14 2 8 4</rect></_>
<_><rect>14 8 2 1</rect></_>
<_><rect>16 16 4 2</rect></_>
</features>
</cascade></opencv_storage>

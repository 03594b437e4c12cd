<?xml version="1.0"?>
<opencv_storage><cascade>
<stageType>BOOST</stageType><featureType>LBP</featureType>
<height>28</height><width>40</width>
<featureParams><maxCatCount>256</maxCatCount></featureParams>
<stages>
<_><stageThreshold>0.816530406</stageThreshold><weakClassifiers>
<_><internalNodes>0 -1 1 -28256259 -170539302 -870279715 2068828812 -74318945 -1138720368 1542191803 -1079055925</internalNodes><leafValues>-1 0.816530406</leafValues></_>
</weakClassifiers></_>
<_><stageThreshold>0.795332134</stageThreshold><weakClassifiers>
<_><internalNodes>0 -1 3 -740535432 -740470665 411255003 -1110551409 -360469573 -132120399 -1694311461 -3482981</internalNodes><leafValues>-1 0.795332134</leafValues></_>
</weakClassifiers></_>
<_><stageThreshold>0.793721974</stageThreshold><weakClassifiers>
<_><internalNodes>0 -1 2 -239643658 -681639485 1477531033 1560347035 -1878280709 -73391950 -1694253253 -613753985</internalNodes><leafValues>-1 0.793721974</leafValues></_>
</weakClassifiers></_>
<_><stageThreshold>-0.216843605</stageThreshold><weakClassifiers>
<_><internalNodes>0 -1 5 -2198027 -169884774 -1336681057 -168099701 -942689605 -71270246 -481322001 -38077789</internalNodes><leafValues>-0.926278174 0.814000189</leafValues></_>
<_><internalNodes>0 -1 0 -714089985 -103820645 1103313483 1471886298 -117311297 -1143175532 -852498529 1069186015</internalNodes><leafValues>-1 0.709434569</leafValues></_>
</weakClassifiers></_>
<_><stageThreshold>0.789115667</stageThreshold><weakClassifiers>
<_><internalNodes>0 -1 4 1648743115 -250519422 1064977 -1258168192 1095094458 1241843713 -929922645 1261406907</internalNodes><leafValues>-1 0.789115667</leafValues></_>
</weakClassifiers></_>
</stages>
<features>
<_><rect>8 14 2 2</rect></_>
<_><rect>16 14 1 2</rect></_>
<_><rect>18 18 2 1</rect></_>
<_><rect>24 10 1 1</rect></_>
<_><rect>24 12 2 2</rect></_>
<_><rect>32 8 2 2</rect></_>
</features>
</cascade></opencv_storage>

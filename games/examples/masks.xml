<!-- The same stripes, seen through each kind of mask. -->
<game title="Masks" size="960 600" background="#0e1120">
  <template name="panel">
    <var name="title" value=""/>
    <shape box="216 248" corner="16" fill="#1b2140"/>
    <entity y="100"><text value="{parent.title}" size="17" weight="medium"/></entity>
    <entity name="art" y="-18">
      <repeat count="6" as="i">
        <entity y="{i * 30 - 75}">
          <shape box="184 30" fill="{['#ffd166', '#ff9f5a', '#ff5d8f', '#b565f0', '#5b8cff', '#3fd9c4'][i]}"/>
        </entity>
      </repeat>
    </entity>
  </template>
  <template name="star"><shape points="0,-84 22,-30 80,-26 35,11 49,68 0,37 -49,68 -35,11 -80,-26 -22,-30"/></template>

  <scene name="main">
    <entity extends="panel" x="132" y="148">
      <var name="title" value="An outline"/>
      <entity name="art"><mask path="M0,78 C-150,-20 -50,-120 0,-44 C50,-120 150,-20 0,78Z"/></entity>
    </entity>
    <entity extends="panel" x="364" y="148">
      <var name="title" value="A soft sprite"/>
      <entity name="art"><mask><entity><sprite image="parts/soft.png" size="180 180"/></entity></mask></entity>
    </entity>
    <entity extends="panel" x="596" y="148">
      <var name="title" value="Text"/>
      <entity name="art"><mask><entity><text value="MA&#10;SK" size="104" weight="black" line_height="0.84"/></entity></mask></entity>
    </entity>
    <entity extends="panel" x="828" y="148">
      <var name="title" value="Inverted"/>
      <entity name="art"><mask invert="true"><entity extends="star" scale="0.9" spin="20"/></mask></entity>
    </entity>
    <entity extends="panel" x="132" y="412">
      <var name="title" value="Add and cut"/>
      <entity name="art">
        <mask circle="80">
          <entity x="30" y="-18"><shape circle="66" blend="erase"/></entity>
          <entity extends="star" x="36" y="-20" scale="0.45" spin="-30"><shape blend="add"/></entity>
        </mask>
      </entity>
    </entity>
    <entity extends="panel" x="364" y="412">
      <var name="title" value="Replace, at 30%"/>
      <entity name="art">
        <mask circle="70"><entity spin="20"><shape box="170 56" corner="12" opacity="0.3" blend="replace"/></entity></mask>
      </entity>
    </entity>
    <entity extends="panel" x="596" y="412">
      <var name="title" value="Moving apart"/>
      <entity name="art">
        <mask box="184 180" opacity="0.1">
          <entity name="spot"><shape circle="46"/><route path="M0,0 L44,-42 V42 L-44,-42 V42Z" speed="70"/></entity>
        </mask>
      </entity>
    </entity>
    <entity extends="panel" x="828" y="412">
      <var name="title" value="Nested: star in circle"/>
      <entity name="art">
        <mask circle="84"/>
        <entity x="36" y="30">
          <shape box="170 170" fill="white" opacity="0.85"/>
          <mask><entity extends="star" spin="25"/></mask>
        </entity>
      </entity>
    </entity>
    <entity x="480" y="568"><text value="Every panel holds the same stripes. Only the mask differs." size="18"/></entity>
  </scene>

  <test name="a part of a mask moves, and what it shows stays">
    <wait seconds="0.5"/>
    <expect that="spot.matte and spot.world_x gt 616 and spot.parent.world_x == 596"/>
  </test>
</game>
